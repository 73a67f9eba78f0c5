package local

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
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

		grace := rapid.SampledFrom([]license.Period{"", "P0D", "PT1H", "P2D", "P1M"}).Draw(t, "grace")
		random := time.Duration(rapid.IntRange(-1000, 1000).Draw(t, "hours")) * time.Hour
		// Every case also tries the moments on and beside the expiry and the end of grace.
		expiries := []*time.Time{nil}
		for _, ago := range []time.Duration{0, grace.Length(), random} {
			for _, offset := range []time.Duration{-time.Microsecond, 0, time.Microsecond} {
				expiries = append(expiries, new(now.Add(offset-ago)))
			}
		}
		for _, expiry := range expiries {
			for _, suspended := range []bool{false, true} {
				sent := license.TermsChange{ExpiresAt: field.Some(expiry), Grace: field.Some(grace), Suspended: field.Some(suspended)}
				compareExpiry(ctx, t, tx, license.Change{Terms: sent}.Issue(nil, now), now)
			}
		}
	})
}

// compareExpiry stores a license, and checks its status as it is read, indexed and tallied.
func compareExpiry(ctx context.Context, t *rapid.T, tx pgx.Tx, issued license.License, now time.Time) {
	_, err := tx.Exec(ctx, `DELETE FROM tally_changes`)
	require.NoError(t, err)
	stored, err := insert(ctx, tx, "shop", issued)
	require.NoError(t, err)
	want := issued.Terms.StatusAt(now)
	require.Equal(t, want, stored.Terms.Status)
	require.Equal(t, want == license.Active && issued.Terms.InGraceAt(now), stored.Terms.InGrace)

	var indexed license.Status
	var talliedActive bool
	require.NoError(t, tx.QueryRow(ctx, `SELECT `+indexedStatus+`, (SELECT coalesce(sum(n), 0) = 1 FROM tally_changes
		WHERE measure = 'active' AND day <= (now() AT TIME ZONE 'UTC')::date) FROM licenses l WHERE id = $1`, issued.ID).Scan(&indexed, &talliedActive))
	require.Equal(t, want, indexed)
	endOfDay := now.Truncate(24 * time.Hour).Add(24*time.Hour - time.Microsecond)
	require.Equal(t, issued.Terms.StatusAt(endOfDay) == license.Active, talliedActive)
}
