package keygensim

import (
	"time"

	"github.com/google/uuid"
)

// Account is one vendor's account. Its methods act as the vendor would by hand: they check nothing,
// and are not counted as calls.
type Account struct {
	// ID and Slug each name the account in a URL.
	ID   string
	Slug string
	// Token is the only token that the account accepts.
	Token string
	// Data is exported only to be saved. Use the account's methods.
	Data data

	sim    *Simulator
	quirks Quirks
	usage  usage
	// machineCounts is by license id. It is nil until it is needed, and after a change.
	machineCounts map[string]int
}

type data struct {
	Policies table[Policy]
	Licenses table[License]
	Machines table[Machine]

	Products     table[Product]
	Entitlements table[Entitlement]
	Users        table[User]
}

// Quirks are the ways in which one account, or the server that it is on, differs from the usual.
type Quirks struct {
	// Cursors is what the server does with page[cursor].
	Cursors CursorSupport
	// Racing makes a create with a used id fail on the unique index, with a bare 409, as it does when
	// two such creates overlap.
	Racing bool
	// OverQuota answers 402 to everything, as for a free account that has used up its day's requests.
	OverQuota bool
	// MaxLicenses is the tier's limit, beyond which a create gets 402. Zero means no limit.
	MaxLicenses int
	// RateLimit is the number of requests allowed in each RateWindow, which is whole seconds. Zero means
	// no limit and no rate-limit headers, as on a server that the vendor hosts.
	RateLimit  int
	RateWindow time.Duration
}

// Account returns the account with the given slug. If there is none, it opens one that accepts token.
func (s *Simulator) Account(slug, token string) *Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accounts[slug] == nil {
		s.accounts[slug] = &Account{ID: uuid.NewString(), Slug: slug, Token: token, sim: s}
		s.commit()
	}
	return s.accounts[slug]
}

// Close removes the account, so that every request for it gets a 404.
func (a *Account) Close() {
	a.change(func() { delete(a.sim.accounts, a.Slug) })
}

// SetQuirks replaces the account's quirks. They are not saved to the file.
func (a *Account) SetQuirks(q Quirks) {
	a.change(func() { a.quirks = q })
}

func (a *Account) change(edit func()) {
	a.sim.mu.Lock()
	defer a.sim.mu.Unlock()
	edit()
	a.machineCounts = nil
	a.sim.commit()
}

// add stores rows, and returns them with their ids and times filled in.
func add[T row[T]](a *Account, to *table[T], rows []T) []T {
	stored := make([]T, len(rows))
	a.change(func() {
		for i, r := range rows {
			stored[i] = to.put(r.filled())
		}
	})
	return stored
}

// all returns a copy of a table's rows, oldest first.
func all[T row[T]](a *Account, of *table[T]) []T {
	a.sim.mu.Lock()
	defer a.sim.mu.Unlock()
	return append([]T{}, of.Rows...)
}
