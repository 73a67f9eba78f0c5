package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Timeout bounds each statement and each wait for a connection. Keyward's
// statements take milliseconds, so a longer wait means that Postgres is in
// trouble, and a 503 now serves the caller better than an answer much later.
const Timeout = 5 * time.Second

// deadlines applies Timeout in one place: pgx runs each step under the context
// that its tracer returns.
type deadlines struct{}

type cancelKey struct{}

func arm(ctx context.Context) context.Context {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func disarm(ctx context.Context) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
}

func (deadlines) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return arm(ctx)
}

func (deadlines) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	disarm(ctx)
}

func (deadlines) TraceCopyFromStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceCopyFromStartData) context.Context {
	return arm(ctx)
}

func (deadlines) TraceCopyFromEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceCopyFromEndData) {
	disarm(ctx)
}

func (deadlines) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	return arm(ctx)
}

func (deadlines) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireEndData) {
	disarm(ctx)
}
