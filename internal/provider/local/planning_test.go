package local_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/testenv"
)

// Planning these costs more than running them.
func TestPostgresKeepsThePlansOfCommonStatements(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db := testenv.Pool(t, testenv.Database(t)+"&pool_max_conns=3") // one for each pool
	p, req := newAccount(t, db)
	licensees, seat := license.LicenseeService{Registry: local.NewRegistry(db, 1)}, license.Seat{Fingerprint: "pc"}
	for range 10 {
		made, err := p.Create(ctx, req, license.Change{Name: field.Some("Shop")}, false)
		require.NoError(t, err)
		c := license.Credential{ConsumerID: req.ConsumerID, Key: made.License.Key}
		for _, ref := range []string{made.License.ID, made.License.Key} {
			_, _, err = p.Get(ctx, ref, false)
			require.NoError(t, err)
		}
		_, err = p.List(ctx, license.Query{Limit: 25})
		require.NoError(t, err)
		_, _, err = licensees.Activate(ctx, c, seat, "")
		require.NoError(t, err)
		_, err = licensees.Validate(ctx, license.Question{Credential: c})
		require.NoError(t, err)
		_, err = licensees.Heartbeat(ctx, c, seat)
		require.NoError(t, err)
		require.NoError(t, licensees.Deactivate(ctx, c, seat))
	}

	for _, pool := range []*postgres.Pool{db.Pool, db.Validation} {
		rows, _ := pool.Query(ctx, `SELECT statement, custom_plans FROM pg_prepared_statements WHERE generic_plans + custom_plans >= 10`)
		var sql string
		var planned int
		tag, err := pgx.ForEachRow(rows, []any{&sql, &planned}, func() error {
			assert.LessOrEqual(t, planned, 5, "after five tries, Postgres still plans %s", sql)
			return nil
		})
		require.NoError(t, err)
		assert.Positive(t, tag.RowsAffected())
	}
}
