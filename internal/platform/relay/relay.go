// Package relay serves a replica that is cut off from Redis while the others are
// not. That replica lists in Postgres the Redis keys that its writes have outdated,
// and any replica that can reach Redis deletes them.
package relay

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

// DeliverEvery is how often Deliver should run.
const DeliverEvery = 500 * time.Millisecond

// maxDelivered bounds the keys in one pass.
const maxDelivered = 5000

// Relay is one replica's end of the list.
type Relay struct {
	db    postgres.Querier
	redis *redisconn.Client
}

// New returns the relay between a database and a Redis.
func New(db postgres.Querier, redis *redisconn.Client) Relay { return Relay{db: db, redis: redis} }

// Add implements redisconn.Relay. A key is listed only once, so a long outage
// does not grow the list.
func (r Relay) Add(ctx context.Context, keys []string) error {
	_, err := r.db.Exec(ctx, `
		INSERT INTO outdated_redis_keys (key) SELECT DISTINCT unnest($1::text[]) ORDER BY 1
		ON CONFLICT (key) DO UPDATE SET serial = DEFAULT`, keys)
	return err
}

// Deliver deletes the listed keys from Redis, and then from the list. A key that
// was listed again meanwhile has a new serial, and stays for the next pass.
func (r Relay) Deliver(ctx context.Context) error {
	if !r.redis.Up() {
		return nil
	}
	var keys []string
	var serials []int64
	var key string
	var serial int64
	rows, _ := r.db.Query(ctx, `SELECT key, serial FROM outdated_redis_keys LIMIT $1`, maxDelivered)
	_, err := pgx.ForEachRow(rows, []any{&key, &serial}, func() error {
		keys = append(keys, key)
		serials = append(serials, serial)
		return nil
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	if err := r.redis.Del(ctx, keys...).Err(); err != nil {
		return err
	}
	return postgres.Prune(ctx, r.db, "outdated_redis_keys", "serial = ANY($1)", serials)
}
