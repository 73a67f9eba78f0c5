package operation

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/policy"
	"keyward/internal/provider/tags"
)

// Settings are the journal's times, and what it knows of providers.
type Settings struct {
	Budget policy.Budget
	// SettleWindow is how long a provider may take to act on a request after
	// Keyward has given up on it.
	SettleWindow time.Duration
	// ReconcileEvery is how often Reconcile runs, and queued work is tried again.
	ReconcileEvery time.Duration
	// Identify is Driver.Identify for the named provider. An admin may rule on a write whose
	// consumer has left that provider, and so has no driver for it.
	Identify func(provider, ref string) license.Handle
}

// Lists is the cache of providers' lists. The journal invalidates it after every write that may
// have reached the provider.
type Lists interface {
	Invalidate(ctx context.Context, account string)
}

// Journal runs, stores and settles operations.
type Journal struct {
	db       *postgres.DB
	lists    Lists
	tags     *tags.Store
	listings *listings
	counting singleflight.Group
	accounts Accounts
	log      *slog.Logger
	settings Settings

	// queued wakes Work.
	queued chan struct{}
	// lookUps are the goroutines that Reconcile has started, and busy holds the consumers that
	// they are for.
	lookUps sync.WaitGroup
	mu      sync.Mutex
	busy    map[string]bool
}

// NewJournal returns a journal. Every replica runs its Reconcile and its Work.
func NewJournal(db *postgres.DB, lists Lists, tags *tags.Store, accounts Accounts, log *slog.Logger, settings Settings) *Journal {
	return &Journal{
		db: db, lists: lists, tags: tags, listings: newListings(), accounts: accounts, log: log, settings: settings,
		queued: make(chan struct{}, 1), busy: map[string]bool{},
	}
}

// Wait returns when the look-ups that Reconcile started have ended.
func (j *Journal) Wait() { j.lookUps.Wait() }
