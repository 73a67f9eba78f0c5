package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"

	"keyward/internal/license"
	"keyward/internal/observe/stopwatch"
	"keyward/internal/provider/policy"
)

// retry repeats attempt while that is safe and the budget allows. If a write
// may have taken effect although it failed, the error says so.
func (g *Guard) retry(ctx context.Context, budget policy.Budget, r Request, attempt func() result) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: min(200*time.Millisecond, budget.MaxWait), MaxInterval: budget.MaxWait,
		Multiplier: 2, RandomizationFactor: 0.5,
	}
	var uncertain bool
	for n := 1; ; n++ {
		res := attempt()
		// If an earlier DELETE lost its response and the license is now missing, that DELETE
		// worked. Any other refusal does not show what became of an earlier attempt.
		notFound := errors.Is(res.err, license.ErrNotFound)
		switch {
		case notFound && uncertain && r.Method == http.MethodDelete:
			return nil
		case notFound, res.err == nil:
			return res.err
		}
		uncertain = uncertain || res.uncertain
		pause := max(min(pauses.NextBackOff(), budget.MaxWait), res.retryAfter)
		if n < budget.Attempts && r.retryable(res.outcome) && pause <= budget.MaxWait && backOff(ctx, pause) {
			g.observer.Retried(g.name)
			continue
		}
		if uncertain && r.Method != http.MethodGet {
			return fmt.Errorf("%w: %w", license.ErrOutcomeUnknown, res.err)
		}
		return res.err
	}
}

// retryable reports whether r may be sent again after an outcome. A write that is not repeatable
// is sent again only if the provider certainly did not act on it.
func (r Request) retryable(o Outcome) bool {
	switch o {
	case Unreachable, Throttled:
		return true
	case Interrupted, Overloaded:
		return r.Repeatable || r.Method == http.MethodGet
	default:
		return false
	}
}

// backOff sleeps between two attempts. The provider caused the pause, so the request's stopwatch
// counts it as provider time.
func backOff(ctx context.Context, pause time.Duration) bool {
	defer stopwatch.Add(ctx, time.Now())
	return sleep(ctx, pause)
}

// sleep waits for pause, and returns false if ctx ends first. It returns false at once if the pause
// would run past ctx's deadline.
func sleep(ctx context.Context, pause time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= pause {
		return false
	}
	select {
	case <-time.After(pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
