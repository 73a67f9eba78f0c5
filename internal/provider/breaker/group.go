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

// idleTTL is how long the breaker of an account without calls is kept.
const idleTTL = 10 * time.Minute

// maxPendingEvents is the most events that are queued while Postgres is down.
const maxPendingEvents = 1000

// Change is a breaker's change of state.
type Change struct {
	Provider string
	// Account is "" for the provider's own breaker.
	Account  string
	From, To State
	// Told is set if the change was decided by another replica or by an admin, and not by this
	// replica's own calls.
	Told bool
}

// Group holds the breakers of one provider: one for the provider as a whole, and one for each
// account.
type Group struct {
	provider string
	settings policy.Breaker
	changed  func(Change)

	mu              sync.Mutex
	providerBreaker *breaker
	streak          streak
	accounts        map[string]*account
	orders          map[string]Order
	held            bool
	resets          int64
	// following is set while the group opens a breaker that another replica has announced. Such a
	// change is neither announced nor audited again.
	following bool
	// unannounced lists the accounts whose breakers have opened since the last Gossip. The
	// provider's breaker is listed as "".
	unannounced []string
	// pendingEvents lists this replica's changes that are not yet in the audit trail.
	pendingEvents []event.Event
	notes         notes
}

type account struct {
	*breaker
	settings policy.Breaker
	window   window
	streak   streak
	used     time.Time
}

// NewGroup returns a group whose breakers are closed. It calls changed on each change of state,
// with its mutex held, so changed must not call the Group.
func NewGroup(provider string, s policy.Breaker, changed func(Change)) *Group {
	g := &Group{provider: provider, settings: s, changed: changed, notes: newNotes()}
	g.rebuild()
	return g
}

// rebuild replaces every breaker with a new, closed one. gobreaker has no method that closes a
// breaker.
func (g *Group) rebuild() {
	g.streak = nil
	g.accounts = map[string]*account{}
	g.unannounced = nil
	var own *breaker
	own = newBreaker(g.settings, func(from, to State) {
		if g.providerBreaker == own {
			g.streak = nil
			g.report("", from, to, own.cause)
		}
	})
	g.providerBreaker = own
}

func (g *Group) account(id string) *account {
	a, ok := g.accounts[id]
	if !ok {
		a = &account{settings: g.order(id).Settings}
		a.breaker = newBreaker(a.settings, func(from, to State) {
			if g.accounts[id] == a {
				a.window = window{}
				a.streak = nil
				g.report(id, from, to, a.cause)
			}
		})
		g.accounts[id] = a
	}
	a.used = time.Now()
	return a
}

func (g *Group) report(account string, from, to State, cause event.Cause) {
	if to == Open && !g.following {
		g.unannounced = append(g.unannounced, account)
	}
	c := Change{Provider: g.provider, Account: account, From: from, To: to, Told: g.following}
	// During a long outage a breaker goes back and forth between open and half-open. Only the first
	// opening and the final closing are audited.
	if !g.following && (from == Closed || to == Closed) && len(g.pendingEvents) < maxPendingEvents {
		g.pendingEvents = append(g.pendingEvents, c.event(cause))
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
	case g.providerBreaker.refuses():
		return fault.New(fault.ProviderUnavailable, "%s is not answering, so calls to it are paused", g.provider).After(time.Until(g.providerBreaker.openUntil))
	case a != nil && a.refuses():
		return fault.New(fault.ProviderUnavailable, "%s keeps failing for this account, so its calls are paused", g.provider).After(time.Until(a.openUntil))
	}
	return nil
}

// Status is the state of a Group's breakers on this replica.
type Status struct {
	Provider string
	State    State
	// Accounts lists the accounts whose breaker is not closed.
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
	return g.providerBreaker.state()
}

// follow opens a breaker that another replica has opened.
func (g *Group) follow(account string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.following = true
	defer func() { g.following = false }()
	if account == "" {
		g.providerBreaker.forceOpen()
	} else {
		g.account(account).forceOpen()
	}
}

// applyOrder applies an admin's hold or reset of the provider. resets is the number of resets so
// far. An order with a lower number than the group has seen is out of date, and is ignored.
func (g *Group) applyOrder(held bool, resets int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if resets < g.resets {
		return
	}
	from := g.state()
	if resets > g.resets {
		g.held = false
		g.resets = resets
		g.rebuild()
	}
	g.held = g.held || held
	if to := g.state(); to != from {
		g.changed(Change{Provider: g.provider, From: from, To: to, Told: true})
	}
}

// takeOpenings returns the accounts whose breakers have opened since it was last called. It also
// closes idle half-open breakers, and drops the breakers of idle accounts.
func (g *Group) takeOpenings() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.providerBreaker.closeIfIdle()
	for id, a := range g.accounts {
		a.closeIfIdle()
		if time.Since(a.used) > max(idleTTL, a.settings.Window.Span, 2*a.settings.OpenFor) {
			delete(g.accounts, id)
		}
	}
	opened := g.unannounced
	g.unannounced = nil
	return opened
}
