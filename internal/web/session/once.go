package session

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
)

const (
	// outcomeLife covers a double click on a slow form. It is short because an outcome may hold a new token.
	outcomeLife  = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// errSentBefore refuses a form whose earlier outcome is unknown or no longer stored, so it claims neither success nor failure.
var errSentBefore = fault.New(fault.OperationPending,
	"this form was sent before and may have taken effect, so it was not carried out again; open the page anew and check")

// ErrSafeToRepeat is joined to the error of an action that has an idempotency key of its own.
// Once lets such an action run again after a commit in doubt, because the key finds out what happened.
var ErrSafeToRepeat = errors.New("the action is safe to repeat")

// Submission is a form that was carried out.
type Submission struct {
	Outcome []byte
	// Replayed is set if the action had finished before this request came. The outcome is then
	// history: what it reports may have been undone since. SentAt is when the first request came.
	Replayed bool
	SentAt   time.Time
}

// Once runs a form's action, unless a request with the same id has run it or may have.
// A duplicate request that arrives while the action runs waits for its outcome.
//
// Package idempotency cannot do this job. It replays a write's result for days, whereas a form's
// outcome can hold a new token, and many forms call use cases that take no idempotency key.
func (s Store) Once(ctx context.Context, id []byte, action func(context.Context) (outcome []byte, _ error)) (Submission, error) {
	for {
		claimed, err := s.claim(context.WithoutCancel(ctx), id)
		if err != nil {
			return Submission{}, err
		}
		if claimed {
			outcome, err := s.run(ctx, id, action)
			return Submission{Outcome: outcome}, err
		}
		earlier, err := s.awaitOutcome(ctx, id)
		if !errors.Is(err, pgx.ErrNoRows) {
			return earlier, err
		}
	}
}

// claim reports whether this request is the first with the id. A claim that a failover loses would let
// the action run twice, so it is made in a transaction, whose commit waits for synchronous standbys.
func (s Store) claim(ctx context.Context, id []byte) (claimed bool, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		inserted, err := tx.Exec(ctx, `INSERT INTO submissions (id) VALUES ($1) ON CONFLICT DO NOTHING`, id)
		claimed = inserted.RowsAffected() == 1
		return err
	})
	return claimed, err
}

// run carries out a claimed action and records how it ended. The browser drops the first request
// of a double click, so the action keeps the request's deadline but not its cancellation.
func (s Store) run(ctx context.Context, id []byte, action func(context.Context) ([]byte, error)) ([]byte, error) {
	detached := context.WithoutCancel(ctx)
	deadline, _ := ctx.Deadline()
	actionCtx, cancel := context.WithDeadline(detached, deadline)
	defer cancel()
	outcome, err := action(actionCtx)

	// If one of these writes is lost, the claim stays without an outcome and a duplicate is refused, which is safe.
	switch {
	case err == nil:
		_, _ = s.db.Exec(detached, `UPDATE submissions SET outcome = $2 WHERE id = $1`, id, outcome)
	case postgres.InDoubt(err) && !errors.Is(err, ErrSafeToRepeat):
		// The write may still take effect, so the claim stays. The empty outcome tells duplicates not to wait.
		_, _ = s.db.Exec(detached, `UPDATE submissions SET outcome = '' WHERE id = $1`, id)
	default:
		_, _ = s.db.Exec(detached, `DELETE FROM submissions WHERE id = $1`, id)
	}
	return outcome, err
}

// awaitOutcome waits for the request that holds the claim. It returns pgx.ErrNoRows if
// that request failed and gave up the claim.
func (s Store) awaitOutcome(ctx context.Context, id []byte) (Submission, error) {
	earlier := Submission{Replayed: true}
	for {
		var running, tooOld bool
		err := s.db.QueryRow(ctx, `
			SELECT outcome, created_at, outcome IS NULL, created_at < now() - $2::interval FROM submissions WHERE id = $1`,
			id, outcomeLife).Scan(&earlier.Outcome, &earlier.SentAt, &running, &tooOld)
		switch {
		case err != nil:
			return Submission{}, err
		case tooOld, !running && len(earlier.Outcome) == 0:
			return Submission{}, errSentBefore
		case !running:
			return earlier, nil
		}
		earlier.Replayed = false
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return Submission{}, errSentBefore
		}
	}
}
