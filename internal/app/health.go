package app

import (
	"context"
	"time"

	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

func (a *App) health(ctx context.Context) (postgres.State, redisconn.State) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return a.db.State(ctx), a.redis.State(ctx)
}

func (a *App) standbyHealth(ctx context.Context) postgres.State {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return a.db.StandbyState(ctx)
}
