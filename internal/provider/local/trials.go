package local

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// StartTrial implements license.Registry. If two requests race, the one that inserts the row in trials
// issues the license.
func (r Registry) StartTrial(ctx context.Context, t license.Trial) (key string, started bool, err error) {
	err = r.db.InTurn(forLicensees(ctx, t.ConsumerID), "trials from "+t.From, func(tx pgx.Tx) error {
		var now time.Time
		plan, err := scanPlan(tx.QueryRow(ctx, `SELECT terms, now() FROM plans WHERE`+namedPlan(t.Plan)+`
			AND (SELECT active AND provider = 'local' FROM consumers WHERE id = $1) FOR KEY SHARE`, t.ConsumerID, t.Plan), &now)
		if errors.Is(err, license.ErrNoSuchPlan) || (err == nil && !plan.Trial) {
			return license.ErrNoSuchTrial
		} else if err != nil {
			return err
		}
		seat, err := plan.NameSeat(t.Seat)
		if err != nil {
			return err
		}
		t.Seat = seat
		l := t.Issue(&plan, now)
		tag, err := tx.Exec(ctx, `INSERT INTO trials VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			t.ConsumerID, field.Fold(plan.Product), t.Seat.Fingerprint, l.ID)
		if err != nil {
			return err
		}
		started = tag.RowsAffected() == 1
		if !started {
			key, err = earlierTrial(ctx, tx, t, plan)
			return err
		}
		if err := r.countTrial(ctx, tx, t.From); err != nil {
			return err
		}
		l, err = insert(ctx, tx, t.ConsumerID, l)
		if err != nil {
			return err
		}
		key = l.Key
		_, err = takeSeat(ctx, tx, t.ConsumerID, locked{License: l, now: now}, t.Seat, holder)
		return err
	})
	return key, started, err
}

func earlierTrial(ctx context.Context, tx pgx.Tx, t license.Trial, plan license.Plan) (key string, err error) {
	err = tx.QueryRow(ctx, `SELECT key FROM licenses WHERE trial_of <> '' AND id = (
		SELECT license_id FROM trials WHERE consumer_id = $1 AND product = $2 AND fingerprint = $3)`,
		t.ConsumerID, field.Fold(plan.Product), t.Seat.Fingerprint).Scan(&key)
	if errors.Is(err, pgx.ErrNoRows) {
		err = license.ErrTrialUsed
	}
	return key, err
}

// countTrial counts a trial against its address, and fails if the address is over its limit. It keeps each
// start in Postgres, so that no span of 24 hours exceeds the limit. A leaky bucket would let in twice as
// many.
func (r Registry) countTrial(ctx context.Context, tx pgx.Tx, address string) error {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock('trial_starts'::regclass::int, hashtext($1))`, address); err != nil {
		return err
	}
	var earlier int
	var wait time.Duration
	err := tx.QueryRow(ctx, `
		WITH counted AS (INSERT INTO trial_starts (address) VALUES ($1))
		SELECT count(*), coalesce(min(at), now()) + interval '24 hours' - now()
		FROM trial_starts WHERE address = $1 AND at > now() - interval '24 hours'`, address).Scan(&earlier, &wait)
	if err == nil && earlier >= r.trialRate {
		return fault.New(fault.RateLimited, "this address has started its %d trials for the day", r.trialRate).After(wait)
	}
	return err
}

// PruneTrials forgets the addresses that trials were started from, once they no longer count.
func (r Registry) PruneTrials(ctx context.Context) error {
	return postgres.Prune(ctx, r.db, "trial_starts", "at < now() - interval '24 hours'")
}
