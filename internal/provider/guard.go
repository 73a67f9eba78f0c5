package provider

import (
	"context"
	"net/http"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// Guard makes the HTTP calls to one provider.
type Guard struct {
	name      string
	budget    Budget
	transport *http.Transport
	// life ends the attempts that have outlived their callers.
	life context.Context
	end  context.CancelFunc
}

// NewGuard returns the guard for the named provider.
func NewGuard(name string, budget Budget) *Guard {
	life, end := context.WithCancel(context.Background())
	return &Guard{name: name, budget: budget, transport: newTransport(budget), life: life, end: end}
}

// Close ends every attempt and drops the connections.
func (g *Guard) Close() {
	g.end()
	g.transport.CloseIdleConnections()
}

// Call starts the clock for one provider call, which may take several Sends.
func (g *Guard) Call(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, g.budget.Call())
}

// Send makes a request for an account, under a context from Call.
func (g *Guard) Send(ctx context.Context, _ string, r Request) error {
	return g.retry(ctx, r.Method, func() result {
		deadline, _ := ctx.Deadline()
		left := min(g.budget.Attempt, time.Until(deadline))
		if left <= 0 || ctx.Err() != nil {
			return result{outcome: Refused, err: fault.New(fault.ProviderUnavailable, "no time was left to call %s", g.name)}
		}
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), left)
		defer cancel()
		defer context.AfterFunc(g.life, cancel)()
		defer Spent(ctx, time.Now())
		return g.exchange(attempt, r)
	})
}

// Connect makes the driver of an outside provider for one account.
type Connect func(guard *Guard, account, credential string) license.Driver
