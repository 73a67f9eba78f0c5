package breaker

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"keyward/internal/event"
	"keyward/internal/fault"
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

// Panel is the breakers of one provider: its own, and one for each account.
type Panel struct {
	provider string
	settings Settings
	changed  func(Change)

	mu       sync.Mutex
	own      *breaker
	streak   streak
	accounts map[string]*account
	held     bool
	resets   int64
	// told is set while a decision from elsewhere is carried out.
	told bool
	// opened lists the openings that the other replicas have yet to hear of.
	opened []string
	// decided lists this replica's decisions that are not yet in the audit trail.
	decided []event.Event
}

type account struct {
	*breaker
	window window
	streak streak
	used   time.Time
}

// NewPanel returns closed breakers. changed must not call the Panel.
func NewPanel(provider string, s Settings, changed func(Change)) *Panel {
	p := &Panel{provider: provider, settings: s, changed: changed}
	p.rebuild()
	return p
}

// rebuild replaces every breaker, since gobreaker cannot be closed from outside.
func (p *Panel) rebuild() {
	p.streak, p.accounts, p.opened = nil, map[string]*account{}, nil
	var own *breaker
	own = newBreaker(p.settings, func(from, to State) {
		if p.own == own {
			p.streak = nil
			p.report("", from, to)
		}
	})
	p.own = own
}

func (p *Panel) account(id string) *account {
	a, ok := p.accounts[id]
	if !ok {
		a = &account{}
		a.breaker = newBreaker(p.settings, func(from, to State) {
			if p.accounts[id] == a {
				a.window, a.streak = window{}, nil
				p.report(id, from, to)
			}
		})
		p.accounts[id] = a
	}
	a.used = time.Now()
	return a
}

func (p *Panel) report(account string, from, to State) {
	if to == Open && !p.told {
		p.opened = append(p.opened, account)
	}
	c := Change{Provider: p.provider, Account: account, From: from, To: to, Told: p.told}
	// The probes of one long outage are not worth an event each.
	if !p.told && (from == Closed || to == Closed) && len(p.decided) < maxDecided {
		p.decided = append(p.decided, c.event())
	}
	p.changed(c)
}

// Ready returns the error that a call for the account would get now, or nil.
func (p *Panel) Ready(account string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refusal(account)
}

func (p *Panel) refusal(account string) error {
	switch a := p.accounts[account]; {
	case p.held:
		return fault.New(fault.ProviderUnavailable, "an admin has stopped all calls to %s", p.provider).After(p.settings.OpenFor)
	case p.own.refuses():
		return fault.New(fault.ProviderUnavailable, "%s is not answering, so calls to it are paused", p.provider).After(time.Until(p.own.openUntil))
	case a != nil && a.refuses():
		return fault.New(fault.ProviderUnavailable, "%s keeps failing for this account, so its calls are paused", p.provider).After(time.Until(a.openUntil))
	}
	return nil
}

// Status is a Panel as this replica sees it.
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
func (p *Panel) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := Status{Provider: p.provider, State: p.state()}
	for id, a := range p.accounts {
		if state := a.state(); state != Closed {
			s.Accounts = append(s.Accounts, AccountStatus{Account: id, State: state})
		}
	}
	slices.SortFunc(s.Accounts, func(a, b AccountStatus) int { return cmp.Compare(a.Account, b.Account) })
	return s
}

func (p *Panel) state() State {
	if p.held {
		return Held
	}
	return p.own.state()
}

// follow opens a breaker that another replica has opened.
func (p *Panel) follow(account string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.told = true
	defer func() { p.told = false }()
	if account == "" {
		p.own.force()
	} else {
		p.account(account).force()
	}
}

// obey carries out what admins have ordered, unless it is older news.
func (p *Panel) obey(held bool, resets int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if resets < p.resets {
		return
	}
	from := p.state()
	if resets > p.resets {
		p.held, p.resets = false, resets
		p.rebuild()
	}
	p.held = p.held || held
	if to := p.state(); to != from {
		p.changed(Change{Provider: p.provider, From: from, To: to, Told: true})
	}
}

// news returns the openings since it was last called, and tidies up idle breakers.
func (p *Panel) news() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.own.lapse()
	for id, a := range p.accounts {
		a.lapse()
		if time.Since(a.used) > max(idleLife, p.settings.Window.Span, 2*p.settings.OpenFor) {
			delete(p.accounts, id)
		}
	}
	opened := p.opened
	p.opened = nil
	return opened
}
