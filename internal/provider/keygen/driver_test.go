package keygen_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/provider/keygen"
	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/simulator"
)

func TestAccountIsAnIDOrASlug(t *testing.T) {
	t.Parallel()
	connector := keygen.At(nil)
	access, err := connector.Check(license.Access{Token: token, Account: " Acme-Inc\r\n"})
	require.NoError(t, err)
	assert.Equal(t, license.Access{Token: token, Account: "acme-inc"}, access)

	for _, account := range []string{"", "Acme Inc", "..", "acme/licenses", "https://keygen.test/v1/accounts/acme"} {
		_, err := connector.Check(license.Access{Token: token, Account: account})
		assert.Contains(t, fault.From(err).Fields, "provider.account", account)
	}
}

func TestOneOperationMakesOneLicense(t *testing.T) {
	t.Parallel()
	for _, racing := range []bool{false, true} {
		v := newVendor(t)
		v.account.SetQuirks(keygensim.Quirks{Racing: racing})
		v.sim.Script(http.MethodPost, simulator.Fault{AfterCommit: true, Reset: true})

		first, err := v.Create(t.Context(), "op_1", v.order())
		require.NoError(t, err)
		again, err := v.Create(t.Context(), "op_1", v.order())
		require.NoError(t, err)
		assert.Equal(t, first, again)
		assert.Equal(t, v.IDFor("op_1"), first.ID)
		assert.Len(t, v.account.Licenses(), 1)

		_, err = v.Create(t.Context(), "op_2", v.order())
		require.NoError(t, err)
		assert.Len(t, v.account.Licenses(), 2)
	}
}

func TestDerivedIDsNeverChange(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "lic_b7a80339cb125d7eb1695a29400fcdc2", newVendor(t).IDFor("op_1"))
}

func TestConflictWithoutALicenseIsUnknown(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	v.sim.Script(http.MethodPost, simulator.Fault{Status: http.StatusConflict})
	_, err := v.Create(t.Context(), "op_1", v.order())
	assert.ErrorIs(t, err, license.ErrOutcomeUnknown)
	assert.NotErrorIs(t, err, license.ErrNotFound)
}

func TestChangesAreSafeToRepeat(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	h := handleOf(v.add(1)[0])
	lost := simulator.Fault{AfterCommit: true, Reset: true}
	until := time.Date(2090, 1, 2, 3, 4, 5, 0, time.UTC)

	v.sim.Script(http.MethodPatch, lost, simulator.Fault{}, lost)
	suspended, err := v.SetSuspended(t.Context(), h, true)
	require.NoError(t, err)
	assert.Equal(t, license.Suspended, suspended.Terms.Status)
	renewed, err := v.Update(t.Context(), h, license.Change{Terms: license.TermsChange{ExpiresAt: field.Some(&until)}})
	require.NoError(t, err)
	assert.Equal(t, &until, renewed.Terms.ExpiresAt)

	v.sim.Script(http.MethodDelete, lost)
	require.NoError(t, v.Delete(t.Context(), h))
	assert.ErrorIs(t, v.Delete(t.Context(), h), license.ErrNotFound)
}

func TestWrongAddressIsNotAMissingLicense(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	l := v.add(1)[0]
	h := handleOf(l)
	proxy := serve(t, http.NotFound)
	for name, tt := range map[string]struct {
		driver fullDriver
		want   fault.Code
	}{
		"another account": {connect(t, v.base, "acme-typo"), fault.ProviderAuthFailed},
		"another path":    {connect(t, v.base.JoinPath("v1"), slug), fault.ProviderError},
		"another server":  {connect(t, proxy, slug), fault.ProviderError},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := tt.driver.Get(t.Context(), h)
			assertFault(t, err, tt.want)
			_, err = tt.driver.Get(t.Context(), license.Handle{Key: l.Key})
			assertFault(t, err, tt.want, l.Key)
			_, err = tt.driver.SetSuspended(t.Context(), h, true)
			assertFault(t, err, tt.want)
			assertFault(t, tt.driver.Delete(t.Context(), h), tt.want)
			_, err = tt.driver.Create(t.Context(), "op_1", v.order())
			assertFault(t, err, tt.want)
			_, _, err = listKeys(t.Context(), tt.driver)
			assertFault(t, err, tt.want)
		})
	}
}

func TestKeysStayTextInAURL(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	other := v.add(1)[0]
	for _, key := range []string{"key/eyJhIjoxfQ==.c2ln+/==", "../policies", "100%25?a=b#c", other.ID + "/machines"} {
		_, err := v.Get(t.Context(), v.Identify(key))
		assert.ErrorIs(t, err, license.ErrNotFound, key)

		want := handleOf(v.account.Add(keygensim.License{Key: key, Policy: v.yearly.ID})[0])
		found, err := v.Get(t.Context(), v.Identify(key))
		require.NoError(t, err, key)
		assert.Equal(t, want, found.Handle())
	}

	calls := v.sim.Calls("")
	for _, ref := range []string{"", "..", "a b c d", "lic_", "lic_../../x", "lic_" + other.ID} {
		_, err := v.Get(t.Context(), v.Identify(ref))
		assert.ErrorIs(t, err, license.ErrNotFound, ref)
		assert.ErrorIs(t, v.Delete(t.Context(), v.Identify(ref)), license.ErrNotFound, ref)
	}
	assert.Equal(t, calls, v.sim.Calls(""))
}

func TestTermsFollowThePolicy(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	later := v.account.AddPolicy(keygensim.Policy{Duration: 14 * day, ExpirationBasis: "FROM_FIRST_VALIDATION"})
	terms := func(l keygensim.License) *license.Terms {
		found, err := v.Get(t.Context(), handleOf(v.account.Add(l)[0]))
		require.NoError(t, err)
		return found.Terms
	}

	follows := terms(keygensim.License{Policy: v.yearly.ID})
	assert.Nil(t, follows.MaxActivations)
	assert.Equal(t, new(3), follows.SeatLimit())
	assert.Nil(t, follows.Unstarted, "it never expires")
	assert.Equal(t, new(7), terms(keygensim.License{Policy: v.yearly.ID, Limits: keygensim.Limits{MaxMachines: 7}}).MaxActivations)

	assert.Equal(t, &license.Unstarted{Duration: "P14D"}, terms(keygensim.License{Policy: later.ID}).Unstarted)
	ended := terms(keygensim.License{Policy: later.ID, Expiry: time.Now().Add(-day)})
	assert.Nil(t, ended.Unstarted)
	assert.Equal(t, license.Expired, ended.Status)
	assert.Equal(t, license.Suspended, terms(keygensim.License{Policy: later.ID, Banned: true}).Status)
	assert.Equal(t, license.Active, terms(keygensim.License{Policy: later.ID, Created: time.Now().Add(-100 * day)}).Status)
	assert.Equal(t, 9999, terms(keygensim.License{Policy: later.ID, Expiry: time.Now().AddDate(20_000, 0, 0)}).ExpiresAt.Year())

	for _, limit := range []int{5, 0} {
		v.yearly.MaxMachines = limit
		v.account.AddPolicy(v.yearly)
		got := terms(keygensim.License{Policy: v.yearly.ID}).SeatLimit()
		if limit == 0 {
			assert.Nil(t, got)
		} else {
			assert.Equal(t, &limit, got, "the driver still remembers the old policy")
		}
	}
}

func TestWhatKeygenWouldIgnoreIsRefused(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	later := v.account.AddPolicy(keygensim.Policy{Duration: 14 * day, ExpirationBasis: "FROM_FIRST_ACTIVATION"})
	started := v.account.Add(keygensim.License{Policy: later.ID, Expiry: time.Now().Add(day)})[0]
	never := field.Some[*time.Time](nil)

	order := v.order()
	order.Terms.ExpiresAt = never
	_, err := v.Create(t.Context(), "op_1", order)
	assert.Contains(t, fault.From(err).Fields, "expires_at")
	_, err = v.Update(t.Context(), handleOf(started), license.Change{Terms: license.TermsChange{ExpiresAt: never}})
	assert.Contains(t, fault.From(err).Fields, "expires_at")
	assert.Equal(t, []keygensim.License{started}, v.account.Licenses())

	made, err := v.Create(t.Context(), "op_2", v.order())
	require.NoError(t, err)
	made, err = v.Update(t.Context(), made.Handle(), license.Change{Terms: license.TermsChange{ExpiresAt: never}})
	require.NoError(t, err)
	assert.Nil(t, made.Terms.ExpiresAt)
}

func TestRefusalsNameTheirCause(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	v.add(1)
	create := func(terms license.TermsChange) *fault.Error {
		_, err := v.Create(t.Context(), "op_1", license.Change{Terms: terms})
		require.Error(t, err)
		require.NotErrorIs(t, err, license.ErrOutcomeUnknown)
		return fault.From(err)
	}
	assert.Contains(t, create(license.TermsChange{Plan: field.Some(uuid.NewString())}).Fields, "plan")
	nodeLocked := v.account.AddPolicy(keygensim.Policy{})
	assert.Contains(t, create(license.TermsChange{Plan: field.Some(nodeLocked.ID), MaxActivations: field.Some(new(2))}).Fields, "max_activations")

	v.account.SetQuirks(keygensim.Quirks{MaxLicenses: 1})
	assert.Contains(t, create(v.order().Terms).Detail, "tier's limit")
	v.account.SetQuirks(keygensim.Quirks{OverQuota: true})
	assert.Contains(t, create(v.order().Terms).Detail, "for a day")
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		v.sim.Script(http.MethodPost, simulator.Fault{Status: status})
		assert.Equal(t, fault.ProviderAuthFailed, create(v.order().Terms).Code)
	}
}

func TestSeatsAreALicensesMachines(t *testing.T) {
	t.Parallel()
	v := newVendor(t)
	licenses := v.add(2)
	for i := range 102 {
		v.account.AddMachines(keygensim.Machine{License: licenses[min(i, 1)].ID, Fingerprint: fmt.Sprint("machine-", i), Hostname: "host"})
	}
	seats, err := v.Seats(t.Context(), handleOf(licenses[0]))
	require.NoError(t, err)
	require.Len(t, seats, 1)
	assert.Equal(t, []string{handleOf(licenses[0]).ID, "machine-0", "host"}, []string{seats[0].LicenseID, seats[0].Fingerprint, seats[0].Label})
	seats, err = v.Seats(t.Context(), handleOf(licenses[1]))
	require.NoError(t, err)
	assert.Len(t, seats, 101)
}
