package breaker

import (
	"time"

	"keyward/internal/event"
)

// Result is how a call ended, in the terms that the breakers count.
type Result int

// The results.
const (
	// Ignored is a call that says nothing about the provider, such as one that
	// Keyward itself refused.
	Ignored Result = iota
	// Answered means that the provider replied with its own JSON, even if with a 4xx.
	Answered
	// BadAnswer is an HTTP answer that is a failure: a 5xx, or not the provider's JSON.
	BadAnswer
	// NoAnswer is a timeout or a broken connection, after connecting.
	NoAnswer
	// Unreachable means that no connection was made.
	Unreachable
)

// Call is a call that the provider's and the account's breakers have let through. The caller must
// call End.
type Call struct {
	group          *Group
	id             string
	account        *account
	providerTicket ticket
	accountTicket  ticket
}

// Begin starts a call for an account. It fails if the provider's breaker or the account's breaker
// refuses the call.
func (g *Group) Begin(account string) (Call, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.refusal(account); err != nil {
		return Call{}, err
	}
	c := Call{group: g, id: account, account: g.account(account)}
	// Neither breaker can refuse now. The lock has been held since the check above, and the passing
	// of time never makes a breaker stricter.
	c.providerTicket, _ = g.providerBreaker.enter()
	c.accountTicket, _ = c.account.enter()
	return c, nil
}

// Recheck returns an error if a breaker has opened since the call began, as
// can happen while it queues.
func (c Call) Recheck() error {
	c.group.mu.Lock()
	defer c.group.mu.Unlock()
	if c.providerTicket.current() && c.accountTicket.current() && !c.group.held && !c.group.orders[c.id].Held {
		return nil
	}
	return c.group.refusal(c.id)
}

// End reports the call's result, and how long the provider took to answer.
func (c Call) End(r Result, took time.Duration) {
	c.group.mu.Lock()
	defer c.group.mu.Unlock()
	c.endForProvider(r)
	c.endForAccount(r, took >= c.account.settings.SlowCall)
}

// endForProvider counts the call in the provider's breaker. That breaker opens only on connection
// failures, or on timeouts of more than one account. Any HTTP response, even a 5xx, shows that the
// provider can be reached.
func (c Call) endForProvider(r Result) {
	g := c.group
	t := c.providerTicket
	switch {
	case r == Ignored || !t.current() || t.b != g.providerBreaker:
		t.ignore()
	case r == Answered || r == BadAnswer:
		g.streak = nil
		t.succeed()
	case r == Unreachable:
		t.b.cause = event.Unreachable
		t.fail(g.streak.extend("", g.settings.Failures).widespread())
	case c.accountTicket.probe || !c.accountTicket.current():
		// An account that is known to hang says nothing about the others.
		t.ignore()
	default:
		t.b.cause = event.NoAnswer
		t.fail(g.streak.extend(c.id, g.settings.Failures).widespread())
	}
}

// endForAccount counts the call in the account's breaker. That breaker opens on a streak of
// timeouts, or on too high a rate of failed or slow calls.
func (c Call) endForAccount(r Result, slow bool) {
	a := c.account
	s := a.settings
	t := c.accountTicket
	if r == Ignored || !t.current() {
		t.ignore()
		return
	}
	a.window.record(s.Window, r != Answered, slow)
	// A timeout during one of the provider's probes opens the account's breaker at once. Otherwise
	// one hanging account could fail every probe, and keep the provider's breaker open for the
	// healthy accounts.
	hangs := r == NoAnswer && (a.streak.extend(c.id, s.Failures) != nil || c.providerTicket.probe)
	if r == Answered || r == BadAnswer {
		a.streak = nil
	}
	if r == Answered && !slow {
		t.succeed()
		return
	}
	a.cause = a.window.exceededRate(s)
	if hangs {
		a.cause = event.NoAnswer
	}
	t.fail(a.cause != "")
}
