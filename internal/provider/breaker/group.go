package breaker

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/provider/policy"
)

// idleLife is how long the breaker of an account without calls is kept.
const idleLife = 10 * time.Minute

// maxDecided bounds the changes that wait while Postgres is down.
const maxDecided = 1000

// Change is a breaker's change of state.
type Change struct {
	Provider string
	// Account is "" for the provider's own breaker.
	Account  string
	From, To State
	// Told is set if another replica or an admin made the decision.
	Told bool
}

// Group is the breakers of one provider: its own, and one for each account.
type Group struct {
	provider string
	settings policy.Breaker
	changed  func(Change)

	mu       sync.Mutex
	own      *breaker
	streak   streak
	accounts map[string]*account
	orders   map[string]Order
	held     bool
	resets   int64
	// told is set while a decision from elsewhere is carried out.
	told bool
	// opened lists the openings that the other replicas have yet to hear of.
	opened []string
	// decided lists this replica's decisions that are not yet in the audit trail.
	decided []event.Event
	notes   notes
}

type account struct {
	*breaker
	settings policy.Breaker
	window   window
	streak   streak
	used     time.Time
}

// NewGroup returns closed breakers. changed must not call the Group.
func NewGroup(provider string, s policy.Breaker, changed func(Change)) *Group {
	g := &Group{provider: provider, settings: s, changed: changed, notes: newNotes()}
	g.rebuild()
	return g
}

// rebuild replaces every breaker, since gobreaker cannot be closed from outside.
func (g *Group) rebuild() {
	g.streak, g.accounts, g.opened = nil, map[string]*account{}, nil
	var own *breaker
	own = newBreaker(g.settings, func(from, to State) {
		if g.own == own {
			g.streak = nil
			g.report("", from, to, own.cause)
		}
	})
	g.own = own
}

func (g *Group) account(id string) *account {
	a, ok := g.accounts[id]
	if !ok {
		a = &account{settings: g.order(id).Settings}
		a.breaker = newBreaker(a.settings, func(from, to State) {
			if g.accounts[id] == a {
				a.window, a.streak = window{}, nil
				g.report(id, from, to, a.cause)
			}
		})
		g.accounts[id] = a
	}
	a.used = time.Now()
	return a
}

func (g *Group) report(account string, from, to State, cause event.Cause) {
	if to == Open && !g.told {
		g.opened = append(g.opened, account)
	}
	c := Change{Provider: g.provider, Account: account, From: from, To: to, Told: g.told}
	// The probes of one long outage are not worth an event each.
	if !g.told && (from == Closed || to == Closed) && len(g.decided) < maxDecided {
		g.decided = append(g.decided, c.event(cause))
	}
	g.changed(c)
}

// Ready returns the error that a call for the account would get now, or nil.
func (g *Group) Ready(account string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.refusal(account)
}

func (g *Group) refusal(account string) error {
	switch a := g.accounts[account]; {
	case g.held:
		return fault.Withhold(fault.ProviderUnavailable, "an admin has stopped all calls to %s", g.provider).After(g.settings.OpenFor)
	case g.orders[account].Held:
		return fault.Withhold(fault.ProviderUnavailable, "an admin has stopped this account's calls to %s", g.provider).After(g.settings.OpenFor)
	case g.own.refuses():
		return fault.New(fault.ProviderUnavailable, "%s is not answering, so calls to it are paused", g.provider).After(time.Until(g.own.openUntil))
	case a != nil && a.refuses():
		return fault.New(fault.ProviderUnavailable, "%s keeps failing for this account, so its calls are paused", g.provider).After(time.Until(a.openUntil))
	}
	return nil
}

// Status is a Group as this replica sees it.
type Status struct {
	Provider string
	State    State
	// Accounts are those whose breaker is not closed.
	Accounts []AccountStatus
}

// AccountStatus is the state of one account's breaker.
type AccountStatus struct {
	Account string
	State   State
}

// Status returns the state of every breaker.
func (g *Group) Status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := Status{Provider: g.provider, State: g.state()}
	for id, a := range g.accounts {
		if state := a.state(); state != Closed && !g.orders[id].Held {
			s.Accounts = append(s.Accounts, AccountStatus{Account: id, State: state})
		}
	}
	for id, order := range g.orders {
		if order.Held {
			s.Accounts = append(s.Accounts, AccountStatus{Account: id, State: Held})
		}
	}
	slices.SortFunc(s.Accounts, func(a, b AccountStatus) int { return cmp.Compare(a.Account, b.Account) })
	return s
}

func (g *Group) state() State {
	if g.held {
		return Held
	}
	return g.own.state()
}

// follow opens a breaker that another replica has opened.
func (g *Group) follow(account string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.told = true
	defer func() { g.told = false }()
	if account == "" {
		g.own.force()
	} else {
		g.account(account).force()
	}
}

// obey carries out what admins have ordered, unless it is older news.
func (g *Group) obey(held bool, resets int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if resets < g.resets {
		return
	}
	from := g.state()
	if resets > g.resets {
		g.held, g.resets = false, resets
		g.rebuild()
	}
	g.held = g.held || held
	if to := g.state(); to != from {
		g.changed(Change{Provider: g.provider, From: from, To: to, Told: true})
	}
}

// news returns the openings since it was last called, and tidies up idle breakers.
func (g *Group) news() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.own.lapse()
	for id, a := range g.accounts {
		a.lapse()
		if time.Since(a.used) > max(idleLife, a.settings.Window.Span, 2*a.settings.OpenFor) {
			delete(g.accounts, id)
		}
	}
	opened := g.opened
	g.opened = nil
	return opened
}
