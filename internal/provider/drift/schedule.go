package drift

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"keyward/internal/cache"
	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
	"keyward/internal/provider/operation"
)

// maxConcurrentSyncs is the most syncs that a replica runs at once. Each sync holds a whole list in
// memory.
const maxConcurrentSyncs = 4

// firstRetry is how long an account waits after a failed sync. The wait doubles with each further
// failure, up to the period.
const firstRetry = 10 * time.Second

// Syncer syncs the outside accounts. Every replica runs a Syncer, and a lease in Postgres ensures
// that only one of them syncs an account at a time.
type Syncer struct {
	db       *postgres.DB
	accounts operation.Accounts
	lists    *cache.Cache
	log      *slog.Logger
	// every is the time between two syncs of an account, and lease is how long a sync may go without
	// renewing its lease.
	every, lease time.Duration
}

// NewSyncer returns a Syncer that lists each account once in every period.
func NewSyncer(db *postgres.DB, accounts operation.Accounts, lists *cache.Cache, log *slog.Logger, every, lease time.Duration) *Syncer {
	return &Syncer{db: db, accounts: accounts, lists: lists, log: log, every: every, lease: lease}
}

// job is one sync of an account, for which this replica holds the lease.
type job struct {
	account, lease string
	// began is when the job was leased or, once it is known, when its list began. It is by the
	// database's clock.
	began time.Time
	// since is when the previous sync began. It is nil for the account's first sync.
	since *time.Time
	// pending holds the ids of the operations that had not finished at the previous sync.
	pending   []string
	consumers []string
}

// Run syncs the accounts as they fall due, until ctx ends or Postgres fails.
func (s *Syncer) Run(ctx context.Context) error {
	var syncs errgroup.Group
	syncs.SetLimit(maxConcurrentSyncs)
	defer syncs.Wait() //nolint:errcheck // each sync logs its own error
	for tick := time.Tick(min(s.every/2, time.Second)); ; {
		err := s.scheduleNewAccounts(ctx)
		for err == nil {
			var j job
			j, err = s.leaseNext(ctx)
			if err == nil {
				syncs.Go(func() error { s.runJob(ctx, j); return nil })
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

// scheduleNewAccounts gives each new account a random offset within the period, so that the accounts'
// syncs are spread over it.
func (s *Syncer) scheduleNewAccounts(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO syncs (account, next_at) SELECT account, now() + $1::interval * (0.1 + 0.9 * random()) FROM consumers c
		WHERE provider <> 'local' AND NOT EXISTS (SELECT FROM syncs WHERE account = c.account) ON CONFLICT DO NOTHING`, s.every)
	return err
}

// leaseNext leases an account that is due, and schedules its next sync. It returns pgx.ErrNoRows if
// no account is due. An account without a baseline is due at once, and one that failed is due early.
//
// The next sync keeps the account's offset within the period, so syncs stay spread out even after
// downtime. An account that is scheduled more than one period ahead was scheduled when the period
// was set longer. It counts as due, and gets a new random offset.
func (s *Syncer) leaseNext(ctx context.Context) (job, error) {
	j := job{lease: rand.Text()}
	err := s.db.QueryRow(ctx, `
		UPDATE syncs s SET lease = $1, lease_until = now() + $2,
			next_at = date_bin($3::interval, now(), CASE WHEN next_at <= now() THEN next_at ELSE now() - $3 * random() END) + $3
		WHERE account = (
			SELECT account FROM syncs WHERE lease_until < now() AND (
				next_at NOT BETWEEN now() AND now() + $3
				OR listed_at IS NULL AND failed_at IS NULL
				OR now() - failed_at > greatest(failed_at - failing_since, $4))
			ORDER BY listed_at IS NOT NULL OR failed_at IS NOT NULL, next_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
		RETURNING account, now(), listed_at, pending, ARRAY(SELECT id FROM consumers WHERE account = s.account AND provider <> 'local')`,
		j.lease, s.lease, s.every, firstRetry).Scan(&j.account, &j.began, &j.since, &j.pending, &j.consumers)
	return j, err
}

func (s *Syncer) runJob(ctx context.Context, j job) {
	renewing, stop := context.WithCancel(ctx)
	var renewals sync.WaitGroup
	renewals.Go(func() { s.keepLease(renewing, j) })
	err := s.sync(ctx, j)
	stop()
	renewals.Wait()
	if err == nil {
		return
	}
	if ctx.Err() == nil {
		s.log.Warn("an account could not be synced", "account", j.account, "error", err)
		// If this fails, the lease is kept until it expires, so that the account is not tried again at once.
		_, _ = s.db.Exec(ctx, `
			UPDATE syncs SET failing_since = coalesce(failing_since, now()), failed_at = now(), failure = $3, lease_until = '-infinity'
			WHERE account = $1 AND lease = $2`, j.account, j.lease, fault.From(err).Detail)
		return
	}
	// The replica is stopping, so release the lease. If that fails, the lease expires by itself.
	_, _ = s.db.Exec(context.WithoutCancel(ctx), `UPDATE syncs SET lease_until = '-infinity' WHERE account = $1 AND lease = $2`, j.account, j.lease)
}

// keepLease renews a job's lease until ctx ends, because a large account's list can outlast a lease.
func (s *Syncer) keepLease(ctx context.Context, j job) {
	for tick := time.Tick(s.lease / 3); ; {
		select {
		case <-tick:
			// If a renewal fails, the next may work, and store finds out if the lease was lost.
			_, _ = s.db.Exec(ctx, `UPDATE syncs SET lease_until = now() + $3 WHERE account = $1 AND lease = $2 AND lease_until > now()`, j.account, j.lease, s.lease)
		case <-ctx.Done():
			return
		}
	}
}
