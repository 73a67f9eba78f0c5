package redisconn

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// gate is the hook that every command passes. It refuses commands during an
// outage, bounds the others, and starts an outage when one fails.
type gate struct{ c *Client }

type ungatedKey struct{}

// ungated marks a context whose commands bypass the gate. Probe uses it, and so does the
// connection handshake of a command that has already passed the gate.
func ungated(ctx context.Context) context.Context {
	return context.WithValue(ctx, ungatedKey{}, true)
}

func (g gate) pass(ctx context.Context, send func(context.Context) error) error {
	if ctx.Value(ungatedKey{}) != nil {
		return send(ctx)
	}
	if !g.c.Up() {
		return ErrDown
	}
	// The command goes on if its caller hangs up. A canceled command would be taken for an
	// outage, and a lock would not be released.
	ctx, cancel := context.WithTimeout(ungated(context.WithoutCancel(ctx)), g.c.timeout)
	defer cancel()
	err := send(ctx)
	if isOutage(err) {
		g.c.failed(err)
	}
	return err
}

// isOutage reports whether an error shows that Redis cannot be used. A missing key or script does
// not.
func isOutage(err error) bool {
	return err != nil && !errors.Is(err, redis.Nil) && !errors.Is(err, redis.ErrNoScript) && !redis.HasErrorPrefix(err, "NOSCRIPT")
}

func (g gate) DialHook(next redis.DialHook) redis.DialHook { return next }

func (g gate) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return g.pass(ctx, func(ctx context.Context) error { return next(ctx, cmd) })
	}
}

func (g gate) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return g.pass(ctx, func(ctx context.Context) error { return next(ctx, cmds) })
	}
}
