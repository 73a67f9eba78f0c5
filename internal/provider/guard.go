// Package provider guards every call to an outside provider, so that what goes
// wrong there stays contained.
package provider

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/policy"
)

// Observer hears what a Guard does.
type Observer interface {
	Attempted(provider string, o Outcome, took time.Duration)
	Retried(provider string)
	Rejected(provider, by string)
}

// Connect makes the driver of an outside provider for one account.
type Connect func(guard *Guard, account, credential string) license.Driver

// Policies returns an account's own figures. They fit within the deployment's call budget.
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
	// life ends the attempts that have outlived their callers.
	life context.Context
	end  context.CancelFunc
}

// NewGuard returns the guard for the named provider.
func NewGuard(name string, budget policy.Budget, limits policy.Limits, policies Policies,
	breakers *breaker.Group, limiter *ratelimit.Limiter, o Observer,
) *Guard {
	life, end := context.WithCancel(context.Background())
	return &Guard{
		name: name, budget: budget, limits: limits, policies: policies, breakers: breakers, limiter: limiter, observer: o,
		bulkhead: newBulkhead(limits), transport: newTransport(budget), life: life, end: end,
	}
}

// Close ends every attempt and drops the connections.
func (g *Guard) Close() {
	g.end()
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

// Call starts the clock for one provider call, which may take several Sends.
func (g *Guard) Call(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, g.budget.Call())
}

// Send makes a request for an account, under a context from Call. From the
// outside in: retry, breakers, rate limit, attempt timeout, bulkhead, the call.
func (g *Guard) Send(ctx context.Context, account string, r Request) error {
	own := g.policies(account)
	var last result // of the attempts that say anything about the account
	defer func() { g.note(account, own, last) }()
	return g.retry(ctx, own.Budget, r.Method, func() (res result) {
		call, err := g.breakers.Begin(account)
		if err != nil {
			return g.refuse("breaker", err)
		}
		defer func() {
			verdict := res.forBreakers(own.Budget)
			if call.End(verdict, res.took); verdict != breaker.Ignored || res.limit != "" {
				last = res
			}
		}()

		if err := g.awaitTurn(ctx, account, own.Rate); err != nil {
			return g.refuse("rate_limit", err)
		}

		attempt, cancel, err := g.attempt(ctx, own.Budget.Attempt)
		if err != nil {
			return g.refuse("deadline", err)
		}
		defer cancel()

		leave, ok := g.bulkhead.enter(attempt, account, own.Bulkhead)
		if !ok {
			return g.refuse("bulkhead", fault.Withhold(fault.ProviderBusy, "too many calls to %s are under way", g.name))
		}
		defer leave()

		if err := call.Overtaken(); err != nil {
			return g.refuse("breaker", err)
		}
		return g.observed(attempt, r)
	})
}

func (g *Guard) refuse(by string, err error) result {
	g.observer.Rejected(g.name, by)
	return result{outcome: Refused, err: err, limit: limits[by]}
}

// limits are the refusals that are a cause of trouble, and not the result of another.
var limits = map[string]breaker.Cause{"rate_limit": breaker.Limited, "bulkhead": breaker.Crowded}

// note tells the operator's overview how a call ended.
func (g *Guard) note(account string, own policy.Account, last result) {
	if last.outcome == "" {
		return
	}
	var detail string
	if last.err != nil {
		detail = fault.From(last.err).Detail
	}
	cause := last.cause(own.Breaker.SlowCall)
	if cause == breaker.Slow {
		detail = fmt.Sprintf("%s took %.1f s to answer", g.name, last.took.Seconds())
	}
	g.breakers.Note(account, cause, detail)
}

func (g *Guard) awaitTurn(ctx context.Context, account string, rate int) error {
	if rate == 0 {
		return nil
	}
	turn := g.limiter.Take(ctx, account, ratelimit.Rule{Limit: rate, Period: time.Second, Queue: g.limits.QueueWait})
	if !turn.Allowed || (turn.Wait > 0 && !sleep(ctx, turn.Wait)) {
		return fault.Withhold(fault.ProviderBusy, "this account has used up its %d calls a second to %s", rate, g.name).After(turn.Wait)
	}
	return nil
}

// attempt returns the context of one attempt. It ends with the call's deadline
// but not with a caller who hangs up, so that a hung provider is still noticed.
func (g *Guard) attempt(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc, error) {
	deadline, _ := ctx.Deadline()
	if own := time.Now().Add(timeout); own.Before(deadline) {
		deadline = own
	}
	if time.Until(deadline) <= 0 || ctx.Err() != nil {
		return nil, nil, fault.New(fault.ProviderUnavailable, "no time was left to call %s", g.name)
	}
	attempt, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	stop := context.AfterFunc(g.life, cancel)
	return attempt, func() { stop(); cancel() }, nil
}
