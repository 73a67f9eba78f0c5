package convert_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
	"keyward/internal/provider/keygen/convert"
)

// account has Keygen's lists by path.
type account struct {
	lists map[string][]convert.Resource
	fails map[string]error
	calls []string
}

func newAccount() *account {
	return &account{lists: map[string][]convert.Resource{}, fails: map[string]error{}}
}

func (a *account) List(_ context.Context, path string, visit func(convert.Resource) error) error {
	a.calls = append(a.calls, path)
	for _, r := range a.lists[path] {
		if err := visit(r); err != nil {
			return err
		}
	}
	return a.fails[path]
}

func (*account) LicenseID(id uuid.UUID) string { return "lic_" + id.String() }

// add takes the members of two JSON objects, and returns the new resource's id.
func (a *account) add(path, attributes, relationships string) string {
	id := uuid.Must(uuid.NewV7())
	a.lists[path] = append(a.lists[path], convert.Resource{
		ID: id, Attributes: jsontext.Value("{" + attributes + "}"), Relationships: jsontext.Value("{" + relationships + "}"),
	})
	return id.String()
}

func link(name, id string) string { return fmt.Sprintf(`%q: {"data": {"id": %q}}`, name, id) }

// sell adds a license on a policy, with a machine for each of the given attributes.
func (a *account) sell(policy, attributes string, machines ...string) string {
	if !strings.Contains(attributes, `"key"`) {
		attributes = strings.TrimSuffix(`"key": "KEY-0001",`+attributes, ",")
	}
	id := a.add("/licenses", attributes, link("policy", policy)+fmt.Sprintf(`, "machines": {"meta": {"count": %d}}`, len(machines)))
	for _, m := range machines {
		a.add("/machines", m, link("license", id))
	}
	return id
}

func (a *account) export(t *testing.T) (plans []license.PlanRecord, records []license.Record, err error) {
	t.Helper()
	err = convert.Export(t.Context(), a,
		func(p license.PlanRecord) error { plans = append(plans, p); return nil },
		func(r license.Record) error { records = append(records, r); return nil })
	return plans, records, err
}

// one converts an account with one policy and one license.
func one(t *testing.T, policy, attributes string, machines ...string) (license.PlanRecord, license.Record) {
	t.Helper()
	a := newAccount()
	a.sell(a.add("/policies", policy, ""), attributes, machines...)
	plans, records, err := a.export(t)
	require.NoError(t, err)
	return plans[0], records[0]
}

func machines(n int) (attributes []string) {
	for i := range n {
		attributes = append(attributes, fmt.Sprintf(`"fingerprint": "pc-%d"`, i))
	}
	return attributes
}

func codes(caveats []license.Caveat) string {
	var all []string
	for _, c := range caveats {
		all = append(all, c.Code)
	}
	return strings.Join(all, " ")
}

func TestATermThatHasNotStartedStaysSo(t *testing.T) {
	t.Parallel()
	for _, basis := range []string{"VALIDATION", "ACTIVATION", "DOWNLOAD", "USE"} {
		policy := `"duration": 90000, "expirationBasis": "FROM_FIRST_` + basis + `"`
		plan, waiting := one(t, policy, `"expiry": null`)
		assert.Equal(t, license.AtFirstActivation, plan.Starts)
		assert.Equal(t, &license.Unstarted{Duration: "P1DT3600S"}, waiting.Terms.Unstarted)

		_, started := one(t, policy, `"expiry": "2031-01-02T03:04:05.000Z"`)
		assert.Nil(t, started.Terms.Unstarted)
		assert.Equal(t, 2031, started.Terms.ExpiresAt.Year())

		_, updates := one(t, policy+`, "expirationStrategy": "MAINTAIN_ACCESS"`, "")
		assert.Equal(t, &license.Unstarted{Updates: "P1DT3600S"}, updates.Terms.Unstarted)
	}
	for _, endless := range []string{`"duration": 86400, "expirationBasis": "FROM_CREATION"`, `"duration": 86400`, `"expirationBasis": "FROM_FIRST_USE"`} {
		_, r := one(t, endless, `"expiry": null`)
		assert.Nil(t, r.Terms.Unstarted, endless)
		assert.Nil(t, r.Terms.ExpiresAt, endless)
	}
}

func TestAnExpiryEndsWhatItEndedAtKeygen(t *testing.T) {
	t.Parallel()
	expiry := time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
	for strategy, want := range map[string]struct {
		status       license.Status
		updatesUntil *time.Time
	}{
		`null`:              {status: license.Expired},
		`"REVOKE_ACCESS"`:   {status: license.Expired},
		`"RESTRICT_ACCESS"`: {status: license.Expired},
		`"MAINTAIN_ACCESS"`: {status: license.Active, updatesUntil: &expiry},
		`"ALLOW_ACCESS"`:    {status: license.Active},
	} {
		_, r := one(t, `"duration": 86400, "expirationStrategy": `+strategy, `"expiry": "2020-01-02T00:00:00.000Z"`)
		assert.Equal(t, want.status, r.Terms.StatusAt(time.Now()), strategy)
		assert.Equal(t, want.updatesUntil, r.Terms.UpdatesUntil, strategy)
	}
}

func TestEveryMachineThatValidatedIsWithinTheLimit(t *testing.T) {
	t.Parallel()
	const four = `"floating": true, "maxMachines": 4`
	const strict = four + `, "strict": true, "overageStrategy": `
	for _, c := range []struct {
		policy, license string
		machines, limit int
		caveats         string
	}{
		{policy: four, license: `"maxMachines": 4`, machines: 1, limit: 4},
		{policy: four, license: `"maxMachines": 2`, machines: 1, limit: 2},
		{policy: four, limit: 4, caveats: "must_activate"},
		{policy: four, machines: 9, limit: 9, caveats: "seat_limit_raised"},
		{policy: strict + `"NO_OVERAGE"`, machines: 5, limit: 4, caveats: "over_seat_limit"},
		{policy: strict + `"ALLOW_1_25X_OVERAGE"`, machines: 5, limit: 5, caveats: "seat_limit_raised"},
		{policy: strict + `"ALLOW_1_25X_OVERAGE"`, machines: 6, limit: 4, caveats: "over_seat_limit"},
		{policy: strict + `"ALLOW_1_5X_OVERAGE"`, machines: 6, limit: 6, caveats: "seat_limit_raised"},
		{policy: strict + `"ALLOW_1_5X_OVERAGE"`, machines: 7, limit: 4, caveats: "over_seat_limit"},
		{policy: strict + `"ALLOW_2X_OVERAGE"`, machines: 8, limit: 8, caveats: "seat_limit_raised"},
		{policy: strict + `"ALLOW_2X_OVERAGE"`, machines: 9, limit: 4, caveats: "over_seat_limit"},
		{policy: strict + `"ALWAYS_ALLOW_OVERAGE"`, machines: 15, limit: 15, caveats: "seat_limit_raised"},
		{policy: strict + `"NO_OVERAGE", "machineLeasingStrategy": "PER_USER"`, machines: 7, limit: 7, caveats: "seat_limit_raised"},
		{policy: `"floating": false, "strict": true`, limit: 1},
		{policy: `"floating": true, "requireFingerprintScope": true`, limit: 1_000_000},
	} {
		_, r := one(t, c.policy, c.license, machines(c.machines)...)
		assert.Equal(t, &c.limit, r.Terms.SeatLimit(), "%+v", c)
		assert.Equal(t, c.caveats, codes(r.Caveats), "%+v", c)
		assert.Len(t, r.Seats, c.machines)
	}
	_, inherited := one(t, four, `"maxMachines": 4`)
	assert.Nil(t, inherited.Terms.MaxActivations)
	_, unlimited := one(t, `"floating": true`, "")
	assert.Nil(t, unlimited.Terms.SeatLimit())
}

func TestAProductThatNeverActivatesNeedsNoSeat(t *testing.T) {
	t.Parallel()
	a := newAccount()
	plugin := link("product", a.add("/products", `"name": "Plugin"`, ""))
	editor := link("product", a.add("/products", `"name": "Editor"`, ""))
	a.add("/machines", `"fingerprint": "pc"`, editor)
	cases := []struct {
		product, policy string
		limit           *int
		caveats         string
	}{
		{product: plugin, caveats: "no_seat_limit"},
		{product: plugin, policy: `, "duration": 86400, "expirationBasis": "FROM_FIRST_USE"`, caveats: "starts_at_activation renewal_basis no_seat_limit must_activate"},
		{product: editor, limit: new(1), caveats: "must_activate"},
		{product: plugin, policy: `, "floating": true`, limit: new(1), caveats: "must_activate"},
		{product: plugin, policy: `, "requireHeartbeat": true`, limit: new(1), caveats: "must_activate"},
		{product: plugin, policy: `, "expirationBasis": "FROM_FIRST_ACTIVATION"`, limit: new(1), caveats: "must_activate"},
		{product: plugin, policy: `, "strict": true`, limit: new(1)},
		{product: plugin, policy: `, "requireFingerprintScope": true`, limit: new(1)},
	}
	for _, c := range cases {
		a.sell(a.add("/policies", `"maxMachines": 1`+c.policy, c.product), `"maxMachines": 1`)
	}
	plans, records, err := a.export(t)
	require.NoError(t, err)
	for i, c := range cases {
		assert.Equal(t, c.limit, records[i].Terms.SeatLimit(), "%+v", c)
		assert.Equal(t, c.caveats, codes(slices.Concat(plans[i].Caveats, records[i].Caveats)), "%+v", c)
	}
}

func TestMetadataOfProductsAndEntitlementsIsNamed(t *testing.T) {
	t.Parallel()
	const sso = `"code": "SSO", "metadata": {"users": 5}`
	a := newAccount()
	a.add("/entitlements", sso, "")
	a.add("/policies", `"floating": true`, link("product", a.add("/products", `"metadata": {"a": 1}`, "")))
	a.add("/policies/"+a.add("/policies", `"floating": true`, "")+"/entitlements", sso, "")
	a.add("/licenses/"+a.sell(a.add("/policies", `"floating": true`, ""), "")+"/entitlements", sso, "")
	plans, records, err := a.export(t)
	require.NoError(t, err)
	for _, found := range [][]license.Caveat{plans[0].Caveats, plans[1].Caveats, records[0].Caveats} {
		assert.Equal(t, "catalog_metadata", codes(found))
	}
	assert.Empty(t, plans[2].Caveats)
}

func TestWhatCannotBeCarriedOverIsNamed(t *testing.T) {
	t.Parallel()
	for policy, want := range map[string]string{
		`"overageStrategy": "NO_OVERAGE", "renewalBasis": "FROM_EXPIRY", "metadata": { }, "maxCores": null`: "",

		`"duration": 86400, "renewalBasis": "FROM_NOW_IF_EXPIRED"`:                           "",
		`"duration": 86400, "renewalBasis": "FROM_EXPIRY"`:                                   "renewal_basis",
		`"duration": 86400, "expirationStrategy": "ALLOW_ACCESS"`:                            "expiry_ends_nothing",
		`"maxDisk": 10000000000000, "maxProcesses": 2, "maxUsers": 3`:                        "hardware_limit process_limit user_limit",
		`"duration": 86400, "expirationBasis": "FROM_FIRST_USE", "renewalBasis": "FROM_NOW"`: "starts_at_activation renewal_basis",
		`"overageStrategy": "ALLOW_2X_OVERAGE", "machineMatchingStrategy": "MATCH_ALL"`:      "overage machine_matching",
		`"machineUniquenessStrategy": "UNIQUE_PER_POLICY", "requireCheckIn": true`:           "machine_uniqueness check_in",
		`"protected": true, "requireUserScope": true, "scheme": "ED25519_SIGN"`:              "protected required_scope key_scheme",
		`"usePool": true, "metadata": {"a": 1}, "name": "` + strings.Repeat("n", 256) + `"`:  "key_pool policy_metadata name_shortened",
	} {
		plan, _ := one(t, policy, "", machines(1)...)
		assert.Equal(t, want, codes(plan.Caveats), policy)
	}
	for attributes, want := range map[string]string{
		`"maxCores": 8`:        "hardware_limit",
		`"status": "BANNED"`:   "banned",
		`"status": "INACTIVE"`: "",
		`"key": null`:          "key_unusable",
		`"key": "ключ-ключ"`:   "key_digest",
		`"key": "ABC DEF GHI"`: "key_spaces",
		`"name": "a\nb"`:       "name_shortened",
	} {
		_, r := one(t, `"floating": true`, attributes)
		assert.Equal(t, want, codes(r.Caveats), attributes)
	}
	_, r := one(t, `"floating": true`, "",
		`"fingerprint": "dead", "heartbeatStatus": "DEAD"`,
		`"fingerprint": "a\tb"`,
		`"fingerprint": "0f8fad5b-d9cb-469f-a165-70867728950e", "heartbeatStatus": "ALIVE", "ip": "192.0.2.1"`,
		`"fingerprint": "0F8FAD5B-D9CB-469F-A165-70867728950E"`)
	assert.Equal(t, "dead_machine fingerprint_unusable optional_heartbeat machine_details same_fingerprint", codes(r.Caveats))
	assert.Len(t, r.Seats, 1)
}

func TestProductsOfOneNameStayApart(t *testing.T) {
	t.Parallel()
	a := newAccount()
	var ids []string
	for _, attributes := range []string{`"name": "Editor"`, `"name": "editor"`, `"name": "Viewer"`, `"name": "Editor", "code": "pro"`} {
		id := a.add("/products", attributes, "")
		a.add("/policies", `"name": "Yearly"`, link("product", id))
		ids = append(ids, id)
	}
	plans, _, err := a.export(t)
	require.NoError(t, err)
	for i, want := range []string{ids[0], ids[1], "Viewer", "pro"} {
		assert.Equal(t, want, plans[i].Product)
	}
}

func TestALicenseCostsACallOnlyIfItMust(t *testing.T) {
	t.Parallel()
	a := newAccount()
	a.add("/entitlements", `"code": "SSO"`, "")
	full := a.add("/policies", "", "")
	a.add("/policies/"+full+"/entitlements", `"code": "SSO"`, "")
	basic := a.add("/policies", "", "")
	a.sell(full, "", machines(2)...)
	addOn := a.sell(basic, "")
	a.add("/licenses/"+addOn+"/entitlements", `"code": "SSO"`, "")
	deleted := a.sell(basic, "")
	a.fails["/licenses/"+deleted+"/entitlements"] = license.ErrNotFound
	justActivated := a.add("/licenses", `"key": "KEY-0002"`, link("policy", full)+`, "machines": {"meta": {"count": 1}}`)
	a.add("/licenses/"+justActivated+"/machines", `"fingerprint": "new"`, "")

	_, records, err := a.export(t)
	require.NoError(t, err)
	require.Len(t, records, 3)
	assert.Contains(t, records[1].Terms.Entitlements, "SSO")
	assert.Len(t, records[2].Seats, 1)
	assert.Equal(t, []string{
		"/machines", "/policies", "/products", "/entitlements", "/policies/" + full + "/entitlements", "/policies/" + basic + "/entitlements", "/licenses",
		"/licenses/" + addOn + "/entitlements", "/licenses/" + deleted + "/entitlements", "/licenses/" + justActivated + "/machines",
	}, a.calls)

	cutShort := errors.New("the list ended early")
	for _, path := range a.calls {
		before := a.fails[path]
		a.fails[path] = cutShort
		_, _, err := a.export(t)
		require.ErrorIs(t, err, cutShort, path)
		a.fails[path] = before
	}
}
