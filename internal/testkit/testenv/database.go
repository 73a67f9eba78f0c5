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
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
	"keyward/internal/platform/postgres"
)

const migratedTemplate = "migrated"

// shared is the test binary's one Postgres, started on first use.
var shared server

// Database returns the URL of a new database with the current schema. It is
// dropped when t ends.
func Database(t testing.TB) string {
	t.Helper()
	shared.start(t)
	shared.migrate(t)
	return shared.clone(t, migratedTemplate)
}

// EmptyDatabase is [Database] with no migration applied.
func EmptyDatabase(t testing.TB) string {
	t.Helper()
	shared.start(t)
	return shared.clone(t, "template0")
}

// Pool returns Keyward's pool for a database, which closes when t ends.
func Pool(t testing.TB, url string) *pgxpool.Pool {
	t.Helper()
	db, err := postgres.Open(context.Background(), url)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	return db
}

// PostgresBin returns the path of a program, such as pg_dump, of the same
// version as the server.
func PostgresBin(t testing.TB, name string) string {
	t.Helper()
	shared.start(t)
	return shared.pg.Bin(name)
}

// A server outlives the test that happens to start it, so none of its work
// runs under a test's context.
type server struct {
	startOnce, migrateOnce sync.Once
	startErr, migrateErr   error

	dir    string
	pg     *devstack.Postgres
	clones atomic.Int64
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
		s.migrateErr = s.exec("CREATE DATABASE " + migratedTemplate)
		if s.migrateErr == nil {
			s.migrateErr = postgres.MigrateUp(context.Background(), s.pg.URL(migratedTemplate))
		}
	})
	if s.migrateErr != nil {
		t.Fatalf("migrate the template database: %v", s.migrateErr)
	}
}

func (s *server) clone(t testing.TB, template string) (url string) {
	t.Helper()
	name := fmt.Sprintf("test_%d", s.clones.Add(1))
	if err := s.exec("CREATE DATABASE " + name + " TEMPLATE " + template); err != nil {
		t.Fatalf("create a database: %v", err)
	}
	t.Cleanup(func() {
		if err := s.exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("drop the database: %v", err)
		}
	})
	return s.pg.URL(name)
}

func (s *server) exec(sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.pg.URL("postgres"))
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
