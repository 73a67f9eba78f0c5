package local

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/testkit/testenv"
)

func TestSQLAgreesWithGoOnExpiry(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db := testenv.Pool(t, testenv.Database(t))
	_, err := db.Exec(ctx, `INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute) VALUES ('shop', '', 'local', '', '{}', 1)`)
	require.NoError(t, err)

	rapid.Check(t, func(t *rapid.T) {
		// The database's clock stands still in a transaction, so an expiry can fall exactly on it.
		tx, err := db.Begin(ctx)
		require.NoError(t, err)
		defer func() { require.NoError(t, tx.Rollback(ctx)) }()
		var now time.Time
		require.NoError(t, tx.QueryRow(ctx, `SELECT now()`).Scan(&now))

		sent := license.TermsChange{
			Suspended: field.Some(rapid.IntRange(0, 4).Draw(t, "suspended") == 4),
			Grace:     field.Some(rapid.SampledFrom([]license.Period{"", "P0D", "P1D", "P2D", "P1M"}).Draw(t, "grace")),
		}
		if rapid.IntRange(0, 9).Draw(t, "perpetual") < 9 {
			// The expiry falls on or beside the moments that matter: now, and one grace before now.
			const day = 24 * time.Hour
			ago := rapid.SampledFrom([]time.Duration{0, sent.Grace.Value.Length(), day, -day, 40 * day}).Draw(t, "ago")
			micros := time.Duration(rapid.SampledFrom([]int{0, 0, -1, 1}).Draw(t, "microseconds"))
			sent.ExpiresAt = field.Some(new(now.Add(micros*time.Microsecond - ago)))
		}
		issued := license.Change{Terms: sent}.Issue(nil, now)
		want := issued.Terms.StatusAt(now)

		stored, err := insert(ctx, tx, "shop", issued)
		require.NoError(t, err)
		require.Equal(t, want, stored.Terms.Status)
		require.Equal(t, want == license.Active && issued.Terms.InGraceAt(now), stored.Terms.InGrace)

		var indexed license.Status
		var talliedActive bool
		require.NoError(t, tx.QueryRow(ctx, `SELECT `+indexedStatus+`, (SELECT coalesce(sum(n), 0) = 1 FROM tally_changes
			WHERE measure = 'active' AND day <= (now() AT TIME ZONE 'UTC')::date) FROM licenses l`).Scan(&indexed, &talliedActive))
		require.Equal(t, want, indexed)
		endOfDay := now.Truncate(24 * time.Hour).Add(24*time.Hour - time.Microsecond)
		require.Equal(t, issued.Terms.StatusAt(endOfDay) == license.Active, talliedActive)
	})
}
