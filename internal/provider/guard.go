// Package provider makes the HTTP calls to outside providers. It wraps each call in retries,
// circuit breakers, a rate limit, a timeout and a bulkhead, so that a failing provider does not
// take Keyward down with it.
package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/policy"
)

// Observer is told about each attempt, retry and refusal of a Guard, for metrics.
type Observer interface {
	Attempted(provider string, o Outcome, took time.Duration)
	Retried(provider string)
	Rejected(provider, by string)
}

// Policies returns the settings of an account. They fit within the deployment's call budget.
type Policies func(account string) policy.Account

// Guard makes the HTTP calls to one provider.
type Guard struct {
	name      string
	budget    policy.Budget
	limits    policy.Limits
	policies  Policies
	breakers  *breaker.Group
	limiter   *ratelimit.Limiter
	bulkhead  *bulkhead
	observer  Observer
	transport *http.Transport
	// An attempt keeps running when its caller hangs up. Close cancels lifetime to stop such
	// attempts.
	lifetime context.Context
	stop     context.CancelFunc
}

// NewGuard returns the guard for the named provider.
func NewGuard(name string, budget policy.Budget, limits policy.Limits, policies Policies,
	breakers *breaker.Group, limiter *ratelimit.Limiter, o Observer,
) *Guard {
	lifetime, stop := context.WithCancel(context.Background())
	return &Guard{
		name:      name,
		budget:    budget,
		limits:    limits,
		policies:  policies,
		breakers:  breakers,
		limiter:   limiter,
		bulkhead:  newBulkhead(limits),
		observer:  o,
		transport: newTransport(budget),
		lifetime:  lifetime,
		stop:      stop,
	}
}

// Close ends every attempt and drops the connections.
func (g *Guard) Close() {
	g.stop()
	g.transport.CloseIdleConnections()
}

// Ready returns the error that an open breaker would give a call now, or nil.
func (g *Guard) Ready(account string) error {
	err := g.breakers.Ready(account)
	if err != nil {
		g.observer.Rejected(g.name, "breaker")
	}
	return err
}

// Call returns a context with the deadline of one provider call. A driver uses it to make several
// Sends share that deadline.
func (g *Guard) Call(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, g.budget.Call())
}

// leastRest is how long a patient request waits if it was turned away without a Retry-After.
const leastRest = 250 * time.Millisecond

// Send makes a request for an account. Each Send has the time of one provider call, besides the
// request's Patience, so a long list can be read with a Send for each page.
func (g *Guard) Send(ctx context.Context, account string, r Request) error {
	patientUntil := time.Now().Add(r.Patience)
	for {
		err := g.call(ctx, account, r)
		if !fault.Is(err, fault.ProviderBusy) || errors.Is(err, license.ErrOutcomeUnknown) {
			return err
		}
		rest := max(fault.From(err).RetryAfter, leastRest)
		if rest > time.Until(patientUntil) || !backOff(ctx, rest) {
			return err
		}
	}
}

// call passes a request through these layers, outermost first: retry, breakers, rate limit, attempt
// timeout and bulkhead.
func (g *Guard) call(ctx context.Context, account string, r Request) error {
	ctx, cancel := g.Call(ctx)
	defer cancel()
	settings := g.policies(account)
	// last is the latest attempt that shows how the account is doing, unless that is recorded
	// already. An attempt that an open breaker refused, for example, shows nothing new.
	var last result
	defer func() { g.recordOutcome(account, settings, last) }()
	return g.retry(ctx, settings.Budget, r, func() (res result) {
		call, err := g.breakers.Begin(account)
		if err != nil {
			return g.refuse("breaker", err)
		}
		defer func() {
			counted := res.breakerResult(settings.Budget)
			call.End(counted, res.took)
			switch {
			case counted == breaker.Answered || res.refusedBy != "":
				last = res
			case counted != breaker.Ignored:
				// A failure is recorded at once, because the retries may outlast whoever asked.
				g.recordOutcome(account, settings, res)
				last = result{}
			}
		}()

		if err := g.waitForRateLimit(ctx, account, settings.Rate, r.Patience > 0); err != nil {
			return g.refuse("rate_limit", err)
		}

		attempt, cancel, err := g.attemptContext(ctx, settings.Budget.Attempt)
		if err != nil {
			return g.refuse("deadline", err)
		}
		defer cancel()

		leave, ok := g.bulkhead.enter(attempt, account, settings.Bulkhead)
		if !ok {
			return g.refuse("bulkhead", fault.Withhold(fault.ProviderBusy, "too many calls to %s are under way", g.name))
		}
		defer leave()

		// A breaker may have opened while the attempt was waiting.
		if err := call.Recheck(); err != nil {
			return g.refuse("breaker", err)
		}
		slow := settings.Breaker.SlowCall
		overdue := time.AfterFunc(slow, func() {
			g.breakers.Note(account, breaker.Waiting, fmt.Sprintf("%s has not answered after %.1f s", g.name, slow.Seconds()))
		})
		defer overdue.Stop()
		return g.tracedExchange(attempt, r)
	})
}

// refuse returns the result of an attempt that the layer named by did not let through.
func (g *Guard) refuse(by string, err error) result {
	g.observer.Rejected(g.name, by)
	return result{outcome: Refused, err: err, refusedBy: refusalCauses[by]}
}

// refusalCauses lists the refusals that the operator's overview shows as problems of their own.
// Refusals by a breaker or a deadline are left out, because they only follow from other failures.
var refusalCauses = map[string]breaker.Cause{"rate_limit": breaker.Limited, "bulkhead": breaker.Crowded}

// recordOutcome records how an attempt ended, for the operator's overview.
func (g *Guard) recordOutcome(account string, settings policy.Account, last result) {
	if last.outcome == "" {
		return
	}
	var detail string
	if last.err != nil {
		detail = fault.From(last.err).Detail
	}
	cause := last.cause(settings.Breaker.SlowCall)
	if cause == breaker.Slow {
		detail = fmt.Sprintf("%s took %.1f s to answer", g.name, last.took.Seconds())
	}
	g.breakers.Note(account, cause, detail)
}

// waitForRateLimit waits until the account's rate limit allows one more call, or fails if the wait
// would be too long. A rate of 0 means no limit. Patient calls get only half of the rate, so that a
// long list leaves room for the calls that someone waits for.
func (g *Guard) waitForRateLimit(ctx context.Context, account string, rate int, patient bool) error {
	take := func(bucket string, period time.Duration) error {
		decision := g.limiter.Take(ctx, bucket, ratelimit.Rule{Limit: rate, Period: period, Queue: g.limits.QueueWait})
		if !decision.Allowed || (decision.Wait > 0 && !sleep(ctx, decision.Wait)) {
			return fault.Withhold(fault.ProviderBusy, "this account has used up its %d calls a second to %s", rate, g.name).After(decision.Wait)
		}
		return nil
	}
	if rate == 0 {
		return nil
	}
	if patient {
		if err := take(account+":patient", 2*time.Second); err != nil {
			return err
		}
	}
	return take(account, time.Second)
}

// attemptContext returns the context of one attempt, which ends after timeout or at the call's
// deadline. The breakers must notice a hung provider even if callers give up first, so the context
// is not canceled when the caller hangs up.
func (g *Guard) attemptContext(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc, error) {
	deadline, _ := ctx.Deadline()
	if limit := time.Now().Add(timeout); limit.Before(deadline) {
		deadline = limit
	}
	if time.Until(deadline) <= 0 || ctx.Err() != nil {
		return nil, nil, fault.New(fault.ProviderUnavailable, "no time was left to call %s", g.name)
	}
	attempt, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	stop := context.AfterFunc(g.lifetime, cancel)
	return attempt, func() { stop(); cancel() }, nil
}
