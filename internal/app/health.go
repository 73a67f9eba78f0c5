package app

import (
	"context"
	"time"

	"keyward/internal/platform/postgres"
)

func (a *App) health(ctx context.Context) (postgresUp, redisUp bool) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return a.db.State(ctx) == postgres.Writable, a.redis.Ping(ctx).Err() == nil
}
