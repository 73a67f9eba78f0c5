package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"

	"keyward/migrations"
)

// quietFor is how long no replica may have written before all are taken to be stopped.
const quietFor = 3 * time.Second

// signsOfLife select a time that a running replica keeps recent. The first query whose
// table exists is used. Schema 9 has no pulse, but its job queue keeps renewing a lease.
var signsOfLife = []string{`SELECT max(at) FROM pulse`, `SELECT max(expires_at) FROM river_leader`}

// refuseWhileServing fails if a pending migration would break running replicas, and one is alive.
func refuseWhileServing(ctx context.Context, url string, statuses []*goose.MigrationStatus) error {
	for _, s := range statuses {
		if s.State != goose.StatePending || !migrations.NeedsStoppedReplicas(s.Source.Path) {
			continue
		}
		alive, err := replicaIsAlive(ctx, url)
		if err != nil || !alive {
			return err
		}
		return fmt.Errorf("a replica is running, and migration %s would break it: "+
			"stop every `keyward serve` on this database, then run `keyward migrate up` again", s.Source.Path)
	}
	return nil
}

// replicaIsAlive watches for up to quietFor, so that a replica that has just stopped does not count.
func replicaIsAlive(ctx context.Context, url string) (bool, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return false, err
	}
	conn, err := pgx.ConnectConfig(ctx, cfg.ConnConfig)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	for _, sign := range signsOfLife {
		isRecent := `SELECT coalesce((` + sign + `) > now() - $1::interval, false)`
		for began := time.Now(); ; time.Sleep(quietFor / 10) {
			var recent bool
			err := conn.QueryRow(ctx, isRecent, pgx.QueryExecModeExec, quietFor).Scan(&recent)
			if code(err) == undefinedTable {
				break
			}
			if err != nil || !recent || time.Since(began) > quietFor {
				return recent, err
			}
		}
	}
	return false, nil
}
