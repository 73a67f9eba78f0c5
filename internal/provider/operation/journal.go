package operation

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/policy"
	"keyward/internal/provider/tags"
)

// Settings are the journal's times.
type Settings struct {
	Budget policy.Budget
	// SettleWindow is how long a provider may take to act on a request after
	// Keyward has given up on it.
	SettleWindow time.Duration
	// ReconcileEvery is how often Reconcile runs, and queued work is tried again.
	ReconcileEvery time.Duration
}

// Account is a provider under one credential.
type Account struct {
	ID     string
	Driver license.Driver
	// Cap is the consumer's max_licenses, or nil if it has no cap.
	Cap *int
}

// Accounts returns a consumer's current account. The account has no Driver if the consumer now
// uses the built-in provider.
type Accounts func(ctx context.Context, consumerID string) (Account, error)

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
