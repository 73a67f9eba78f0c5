// Package pulse writes the time to the primary every second. A standby's copy of it
// shows its lag however idle the database is, and a gap in it is an outage.
package pulse

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

// Every is how often Beat should run.
const Every = time.Second

// lastKey holds the time of the last beat in Redis. A replica that starts while the primary is
// down has no other way to learn that time.
const lastKey = "kw:pulse"

// Pulse writes one replica's beats, and checks the standby's lag.
type Pulse struct {
	db     *postgres.DB
	redis  *redisconn.Client
	maxLag time.Duration
	// last is in Unix microseconds, by the primary's clock.
	last atomic.Int64
}

// New returns a Pulse that accepts a standby which is up to maxLag behind.
func New(db *postgres.DB, redis *redisconn.Client, maxLag time.Duration) *Pulse {
	return &Pulse{db: db, redis: redis, maxLag: maxLag}
}

// Beat writes the time. It does so in a transaction, which is the commit that
// postgres.DB.Watch finds waiting if a synchronous standby is gone.
func (p *Pulse) Beat(ctx context.Context) error {
	var at time.Time
	err := pgx.BeginFunc(ctx, p.db, func(tx pgx.Tx) error { return tx.QueryRow(ctx, `SELECT beat()`).Scan(&at) })
	if err != nil {
		return err
	}
	p.last.Store(at.UnixMicro())
	p.redis.Set(ctx, lastKey, at.UnixMicro(), 0)
	return nil
}

// Fit implements postgres.Fitness. If neither this replica nor Redis knows the time of the last
// beat, Fit accepts the standby, because refusing it would lock every customer out.
func (p *Pulse) Fit(ctx context.Context, standby postgres.Querier) (fit bool, err error) {
	told, _ := p.redis.Get(ctx, lastKey).Int64()
	// Allow for one more beat, because the newest may still be on its way to the standby.
	due := time.UnixMicro(max(told, p.last.Load())).Add(-p.maxLag - Every)
	err = standby.QueryRow(ctx, `SELECT coalesce(max(at), 'epoch') >= $1 FROM pulse`, due).Scan(&fit)
	return fit, err
}
