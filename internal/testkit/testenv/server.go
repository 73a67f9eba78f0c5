package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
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

	// cold and warm hold the migrated databases that are empty and not in use. Only the warm databases
	// keep server processes open for reuse.
	cold, warm freeList[*database]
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
	for _, db := range slices.Concat(s.cold.items, s.warm.items) {
		db.close()
	}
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
