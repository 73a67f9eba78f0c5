package breaker

import (
	"time"

	"keyward/internal/event"
)

// Result is how a call ended, as far as breakers care.
type Result int

// The results.
const (
	// Ignored is a call that says nothing about the provider, such as one that
	// Keyward itself refused.
	Ignored Result = iota
	// Answered is the provider's JSON, a 4xx included.
	Answered
	// Wrong is an HTTP answer that is a failure: a 5xx, or not the provider's JSON.
	Wrong
	// Silent is a timeout or a broken connection, after connecting.
	Silent
	// Unreachable means that no connection was made.
	Unreachable
)

// Call is a call that both breakers have let through. It must be ended.
type Call struct {
	group            *Group
	id               string
	account          *account
	provider, theirs ticket
}

// Begin asks the provider's breaker and the account's.
func (g *Group) Begin(account string) (Call, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.refusal(account); err != nil {
		return Call{}, err
	}
	c := Call{group: g, id: account, account: g.account(account)}
	// Neither refuses: the lock is still held, and time only ever opens the way.
	c.provider, _ = g.own.enter()
	c.theirs, _ = c.account.enter()
	return c, nil
}

// Overtaken returns an error if a breaker has opened since the call began, as
// can happen while it queues.
func (c Call) Overtaken() error {
	c.group.mu.Lock()
	defer c.group.mu.Unlock()
	if c.provider.current() && c.theirs.current() && !c.group.held && !c.group.orders[c.id].Held {
		return nil
	}
	return c.group.refusal(c.id)
}

// End reports the call's result, and the time that the provider took over it.
func (c Call) End(r Result, took time.Duration) {
	c.group.mu.Lock()
	defer c.group.mu.Unlock()
	c.endForProvider(r)
	c.endForAccount(r, took >= c.account.settings.SlowCall)
}

func (c Call) endForProvider(r Result) {
	g, t := c.group, c.provider
	switch {
	case r == Ignored || !t.current() || t.b != g.own:
		t.ignore()
	case r == Answered || r == Wrong:
		g.streak = nil
		t.succeed()
	case r == Unreachable:
		t.b.cause = event.Unreachable
		t.fail(g.streak.extend("", g.settings.Failures).widespread())
	case c.theirs.probe || !c.theirs.current():
		// An account that is known to hang says nothing about the others.
		t.ignore()
	default:
		t.b.cause = event.NoAnswer
		t.fail(g.streak.extend(c.id, g.settings.Failures).widespread())
	}
}

func (c Call) endForAccount(r Result, slow bool) {
	s, a, t := c.account.settings, c.account, c.theirs
	if r == Ignored || !t.current() {
		t.ignore()
		return
	}
	a.window.record(s.Window, r != Answered, slow)
	// Hanging on the provider's probe marks the account, so that it cannot fail
	// probe after probe while the others are fine.
	hangs := r == Silent && (a.streak.extend(c.id, s.Failures) != nil || c.provider.probe)
	if r == Answered || r == Wrong {
		a.streak = nil
	}
	if r == Answered && !slow {
		t.succeed()
		return
	}
	a.cause = a.window.excess(s)
	if hangs {
		a.cause = event.NoAnswer
	}
	t.fail(a.cause != "")
}
