package drift

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"keyward/internal/platform/postgres"
	"keyward/internal/provider/operation"
)

// listsAtOnce bounds a replica's syncs, and so the lists that they hold in memory.
const listsAtOnce = 4

// Syncer shares the accounts with those of the other replicas.
type Syncer struct {
	db       *postgres.DB
	accounts operation.Accounts
	lists    operation.Lists
	log      *slog.Logger
	// every is the period, and lease how long a sync may take.
	every, lease time.Duration
}

// NewSyncer returns a Syncer that lists each account once in every period.
func NewSyncer(db *postgres.DB, accounts operation.Accounts, lists operation.Lists, log *slog.Logger, every, lease time.Duration) *Syncer {
	return &Syncer{db: db, accounts: accounts, lists: lists, log: log, every: every, lease: lease}
}

// turn is the right to sync an account.
type turn struct {
	account, lease string
	// began is by the database's clock.
	began time.Time
	// since is when the last list began, and nil before the first.
	since     *time.Time
	pending   []string
	consumers []string
}

// Run syncs the accounts as they fall due, until ctx ends or Postgres fails.
func (s *Syncer) Run(ctx context.Context) error {
	var syncs errgroup.Group
	syncs.SetLimit(listsAtOnce)
	defer syncs.Wait() //nolint:errcheck // each logs its own
	for tick := time.Tick(min(s.every/2, time.Second)); ; {
		err := s.enrol(ctx)
		for err == nil {
			var t turn
			if t, err = s.take(ctx); err == nil {
				syncs.Go(func() error { s.attempt(ctx, t); return nil })
			}
		}
		if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return nil
		}
	}
}

// enrol gives each new account a place in the period, at random so that they are spread over it.
func (s *Syncer) enrol(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO syncs (account, next_at) SELECT account, now() + $1::interval * (0.1 + 0.9 * random()) FROM consumers c
		WHERE provider <> 'local' AND NOT EXISTS (SELECT FROM syncs WHERE account = c.account) ON CONFLICT DO NOTHING`, s.every)
	return err
}

// take keeps an account's place in the period, after downtime too. One whose next turn
// is over a period away was given it under a longer setting.
func (s *Syncer) take(ctx context.Context) (turn, error) {
	t := turn{lease: rand.Text()}
	err := s.db.QueryRow(ctx, `
		UPDATE syncs s SET lease = $1, lease_until = now() + $2,
			next_at = date_bin($3::interval, now(), CASE WHEN next_at <= now() THEN next_at ELSE now() - $3 * random() END) + $3
		WHERE account = (
			SELECT account FROM syncs WHERE lease_until < now() AND next_at NOT BETWEEN now() AND now() + $3
			ORDER BY next_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
		RETURNING account, now(), listed_at, pending, ARRAY(SELECT id FROM consumers WHERE account = s.account AND provider <> 'local')`,
		t.lease, s.lease, s.every).Scan(&t.account, &t.began, &t.since, &t.pending, &t.consumers)
	return t, err
}

func (s *Syncer) attempt(ctx context.Context, t turn) {
	err := s.sync(ctx, t)
	if err == nil {
		return
	}
	if ctx.Err() == nil {
		s.log.Warn("an account could not be synced", "account", t.account, "error", err)
	}
	// If this fails too, the lease runs out.
	_, _ = s.db.Exec(context.WithoutCancel(ctx), `UPDATE syncs SET lease_until = '-infinity' WHERE account = $1 AND lease = $2`, t.account, t.lease)
}
