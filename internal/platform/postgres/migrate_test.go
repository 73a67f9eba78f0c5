package postgres_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/postgres"
)

func migrator(t *testing.T, url string) *goose.Provider {
	t.Helper()
	m, err := postgres.Migrator(url)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

// schema describes every column, index, constraint, enum and function but goose's own.
func schema(t *testing.T, db *postgres.DB) []string {
	t.Helper()
	rows, _ := db.Query(t.Context(), `SELECT line FROM (
		SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default) COLLATE "C"
			FROM information_schema.columns WHERE table_schema = 'public'
		UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
		UNION SELECT concat_ws(' ', conrelid::regclass, pg_get_constraintdef(oid))
			FROM pg_constraint WHERE connamespace = 'public'::regnamespace
		UNION SELECT concat_ws(' ', enumtypid::regtype, enumlabel) FROM pg_enum
		UNION SELECT proname::text FROM pg_proc WHERE pronamespace = 'public'::regnamespace
	) AS objects (line) WHERE line NOT LIKE '%goose%' ORDER BY line`)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	return lines
}

func TestEachMigrationUndoesItself(t *testing.T) {
	t.Parallel()
	url, db := empty(t)
	m := migrator(t, url)

	var before [][]string
	for range m.ListSources() {
		before = append(before, schema(t, db))
		_, err := m.UpByOne(t.Context())
		require.NoError(t, err)
	}
	full := schema(t, db)
	require.NotEmpty(t, full)

	for _, want := range slices.Backward(before) {
		undone, err := m.Down(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, schema(t, db), "after undoing %s", undone.Source.Path)
	}
	require.NoError(t, postgres.MigrateUp(t.Context(), url))
	assert.Equal(t, full, schema(t, db))
}

func TestMigrationsThatRunAtOnceApplyOnce(t *testing.T) {
	t.Parallel()
	url, db := empty(t)
	var replicas sync.WaitGroup
	for range 3 {
		replicas.Go(func() { assert.NoError(t, postgres.MigrateUp(t.Context(), url)) })
	}
	replicas.Wait()

	var applied int
	require.NoError(t, db.QueryRow(t.Context(), `SELECT count(*) FROM goose_db_version WHERE version_id > 0`).Scan(&applied))
	assert.Len(t, migrator(t, url).ListSources(), applied)
}

func TestAMigrationThatWouldBreakReplicasWaitsUntilTheyAreStopped(t *testing.T) {
	t.Parallel()
	for schema, replica := range map[int64]struct{ runs, stops string }{
		25: {`INSERT INTO pulse (at) VALUES (now() + '1 hour')`, `UPDATE pulse SET at = now() - interval '2 seconds'`},
		9:  {`INSERT INTO river_leader (leader_id, elected_at, expires_at) VALUES ('a', now(), now() + '1 hour')`, `DELETE FROM river_leader`},
	} {
		t.Run(fmt.Sprint("schema ", schema), func(t *testing.T) {
			t.Parallel()
			url, db := empty(t)
			m := migrator(t, url)
			_, err := m.UpTo(t.Context(), schema)
			require.NoError(t, err)

			_, err = db.Exec(t.Context(), replica.runs)
			require.NoError(t, err)
			assert.ErrorContains(t, postgres.MigrateUp(t.Context(), url), "stop every `keyward serve`")
			version, err := m.GetDBVersion(t.Context())
			require.NoError(t, err)
			assert.Equal(t, schema, version)

			_, err = db.Exec(t.Context(), replica.stops)
			require.NoError(t, err)
			assert.NoError(t, postgres.MigrateUp(t.Context(), url))
		})
	}
}

func TestCheckSchemaNamesTheCure(t *testing.T) {
	t.Parallel()
	const cure = "run `keyward migrate up`"
	url, db := empty(t)
	assert.ErrorContains(t, postgres.CheckSchema(t.Context(), db), cure, "never migrated")

	require.NoError(t, postgres.MigrateUp(t.Context(), url))
	assert.NoError(t, postgres.CheckSchema(t.Context(), db))

	_, err := migrator(t, url).Down(t.Context())
	require.NoError(t, err)
	assert.ErrorContains(t, postgres.CheckSchema(t.Context(), db), cure, "one behind")
}

func TestCheckSchemaAcceptsANewerSchema(t *testing.T) {
	t.Parallel()
	url, db := empty(t)
	require.NoError(t, postgres.MigrateUp(t.Context(), url))
	_, err := db.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) SELECT max(version_id) + 1, true FROM goose_db_version`)
	require.NoError(t, err)
	assert.NoError(t, postgres.CheckSchema(t.Context(), db))
}
