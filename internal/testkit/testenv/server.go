package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
	"keyward/internal/platform/postgres"
)

const migratedTemplate = "migrated"

// shared is the test binary's one Postgres, started on first use.
var shared server

// A server outlives the test that happens to start it, so none of its work
// runs under a test's context.
type server struct {
	startOnce, migrateOnce sync.Once
	startErr, migrateErr   error

	dir    string
	pg     *devstack.Postgres
	clones atomic.Int64

	mu sync.Mutex
	// spare names the migrated databases that are empty and in no test's use.
	spare []string
}

func (s *server) start(t testing.TB) {
	t.Helper()
	s.startOnce.Do(func() {
		s.dir, s.startErr = os.MkdirTemp("", "keyward-test-") //nolint:usetesting // it outlives the test that starts it
		if s.startErr == nil {
			s.pg, s.startErr = devstack.StartScratchPostgres(context.Background(), s.dir)
		}
	})
	if s.startErr != nil {
		t.Fatal(s.startErr)
	}
}

func (s *server) migrate(t testing.TB) {
	t.Helper()
	s.migrateOnce.Do(func() {
		s.migrateErr = s.exec("postgres", "CREATE DATABASE "+migratedTemplate)
		if s.migrateErr == nil {
			s.migrateErr = postgres.MigrateUp(context.Background(), s.pg.URL(migratedTemplate))
		}
	})
	if s.migrateErr != nil {
		t.Fatalf("migrate the template database: %v", s.migrateErr)
	}
}

func (s *server) exec(database, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.pg.URL(database))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

func (s *server) stop() (err error) {
	if s.pg != nil {
		err = s.pg.Stop()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *server) clone(t testing.TB, template string) (name string) {
	t.Helper()
	name = fmt.Sprintf("test_%d", s.clones.Add(1))
	require.NoError(t, s.exec("postgres", "CREATE DATABASE "+name+" TEMPLATE "+template))
	return name
}

// borrow returns a migrated database, which is emptied for the next test when t
// ends. That costs a fraction of making one.
func (s *server) borrow(t testing.TB) (name string) {
	t.Helper()
	s.mu.Lock()
	if last := len(s.spare) - 1; last >= 0 {
		name, s.spare = s.spare[last], s.spare[:last]
	}
	s.mu.Unlock()
	if name == "" {
		name = s.clone(t, migratedTemplate)
	}
	t.Cleanup(func() {
		if !t.Failed() && s.exec(name, empty) == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.spare = append(s.spare, name)
		}
	})
	return name
}

// empty deletes every row, and the counts of reads and writes. It fails if the test has left
// more behind than a few rows: a change of the schema or of a setting, or enough data to sway a plan.
const empty = `DO $$
DECLARE
	migrated bigint := (SELECT max(xmin::text::bigint) FROM goose_db_version);
	name text;
BEGIN
	PERFORM pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid();
	ASSERT migrated >= ALL (SELECT xmin::text::bigint FROM pg_class UNION SELECT xmin::text::bigint FROM pg_constraint
		UNION SELECT xmin::text::bigint FROM pg_trigger);
	ASSERT NOT EXISTS (SELECT FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase WHERE datname = current_database());
	SET LOCAL session_replication_role = replica;
	FOR name IN SELECT tablename FROM pg_tables
		WHERE schemaname = 'public' AND tablename NOT IN ('goose_db_version', 'river_migration') AND pg_relation_size(schemaname || '.' || tablename) > 0
	LOOP
		ASSERT pg_relation_size(name) < 256 * 1024;
		EXECUTE format('DELETE FROM %I', name);
	END LOOP;
	PERFORM pg_stat_reset();
END $$`
