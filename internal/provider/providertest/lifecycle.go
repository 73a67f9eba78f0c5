package providertest

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/field"
	"keyward/internal/license"
)

func suspension(a account) {
	l := a.create("a.example")
	for _, want := range []license.Status{license.Suspended, license.Suspended, license.Active, license.Active} {
		receipt, err := a.provider.Features().Suspender.SetSuspended(a.t.Context(), a.req, l.Key, want == license.Suspended, "")
		require.NoError(a.t, err)
		assert.Equal(a.t, want, receipt.License.Terms.Status)
		assert.Equal(a.t, want, a.get(l.ID).Terms.Status)
	}
}

func renewal(a account) {
	const day = 24 * time.Hour
	expiry := time.Now().UTC().Truncate(time.Second).Add(day)
	l := a.update(a.create("a.example").ID, license.Change{Terms: license.TermsChange{ExpiresAt: field.Some(&expiry)}})
	for _, step := range []struct {
		renewal license.Renewal
		gained  time.Duration
	}{
		{license.Renewal{By: "P2D"}, 2 * day},
		{license.Renewal{Until: new(expiry.Add(5 * day))}, 5 * day},
		{license.Renewal{Until: &expiry}, 5 * day},
	} {
		receipt, err := a.provider.Features().Renewer.Renew(a.t.Context(), a.req, l.ID, step.renewal)
		require.NoError(a.t, err)
		assert.Equal(a.t, step.gained, receipt.License.Terms.ExpiresAt.Sub(expiry))
		assert.Equal(a.t, step.gained, a.get(l.Key).Terms.ExpiresAt.Sub(expiry))
	}
}
