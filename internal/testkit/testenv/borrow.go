package testenv

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// database is a migrated database that tests reuse, one at a time.
type database struct {
	url      string
	cleaner  *pgx.Conn
	sessions sessions
}

// borrow returns a database for t. When t ends, the database is emptied for the next test, which is
// much faster than creating a new one.
func (s *server) borrow(t testing.TB, spare *freeList[*database]) *database {
	t.Helper()
	s.start(t)
	s.migrate(t)
	db, ok := spare.take()
	if !ok {
		url := s.pg.URL(s.clone(t, migratedTemplate))
		cleaner, err := pgx.Connect(context.Background(), url)
		require.NoError(t, err)
		db = &database{url: url, cleaner: cleaner, sessions: sessions{url: url}}
	}
	t.Cleanup(func() {
		if t.Failed() || db.empty() != nil {
			db.close()
		} else {
			spare.put(db)
		}
	})
	return db
}

func (db *database) empty() error {
	var kept []string
	for _, idle := range db.sessions.idle.items {
		kept = append(kept, strconv.Itoa(int(idle.PID)))
	}
	_, err := db.cleaner.Exec(context.Background(), fmt.Sprintf(emptySQL, strings.Join(kept, ",")))
	return err
}

func (db *database) close() {
	db.sessions.close()
	_ = db.cleaner.Close(context.Background())
}

// emptySQL resets a database. It ends every session whose pid is not in the given list, deletes every
// row, and resets the statistics. It fails if the test changed the schema or a setting, or stored
// enough data to change a query plan.
const emptySQL = `DO $$
DECLARE
	migrated bigint := (SELECT max(xmin::text::bigint) FROM goose_db_version);
	name text;
BEGIN
	PERFORM pg_terminate_backend(pid, 5000) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid() AND pid <> ALL ('{%s}');
	ASSERT migrated >= ALL (SELECT xmin::text::bigint FROM pg_class UNION SELECT xmin::text::bigint FROM pg_constraint
		UNION SELECT xmin::text::bigint FROM pg_trigger);
	ASSERT NOT EXISTS (SELECT FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase WHERE datname = current_database());
	SET LOCAL session_replication_role = replica;
	FOR name IN SELECT tablename FROM pg_tables
		WHERE schemaname = 'public' AND tablename <> 'goose_db_version' AND pg_relation_size(schemaname || '.' || tablename) > 0
	LOOP
		ASSERT pg_relation_size(name) < 256 * 1024;
		EXECUTE format('DELETE FROM %%I', name);
	END LOOP;
	PERFORM pg_stat_reset();
END $$`
