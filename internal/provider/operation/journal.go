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
	// Cap is the most licenses that this consumer's creates may take the account to, or nil.
	Cap *int
}

// Accounts returns a consumer's account as it is now. It has no Driver if the
// consumer has left outside providers.
type Accounts func(ctx context.Context, consumerID string) (Account, error)

// Lists is the cache, which must hear of every write that may have happened.
type Lists interface {
	Invalidate(ctx context.Context, account string)
}

// Journal runs, stores and settles operations.
type Journal struct {
	db       *postgres.DB
	lists    Lists
	tags     *tags.Store
	surveys  *surveys
	accounts Accounts
	log      *slog.Logger
	settings Settings

	// queued wakes Work.
	queued chan struct{}
	// lookUps are the reconciler's, and busy holds the consumers that have one.
	lookUps sync.WaitGroup
	mu      sync.Mutex
	busy    map[string]bool
}

// NewJournal returns a journal. Every replica runs its Reconcile and its Work.
func NewJournal(db *postgres.DB, lists Lists, tags *tags.Store, accounts Accounts, log *slog.Logger, settings Settings) *Journal {
	return &Journal{
		db: db, lists: lists, tags: tags, surveys: newSurveys(), accounts: accounts, log: log, settings: settings,
		queued: make(chan struct{}, 1), busy: map[string]bool{},
	}
}

// Wait returns when the look-ups that Reconcile started have ended.
func (j *Journal) Wait() { j.lookUps.Wait() }
