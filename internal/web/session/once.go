package session

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
)

const (
	// outcomeLife covers a double click on a slow form, and is short because an outcome may hold a new token.
	outcomeLife = 3 * time.Minute
	askEvery    = 100 * time.Millisecond
)

var errSentBefore = fault.New(fault.OperationPending, "this form was sent before, so it was not carried out again")

// Once runs act unless a submission with the same id has succeeded, and returns
// that one's outcome. A twin that arrives meanwhile waits. The browser drops the
// first request of a double click, so act is not stopped by its client leaving.
func (s Store) Once(ctx context.Context, id []byte, act func(context.Context) (outcome []byte, _ error)) ([]byte, error) {
	lasting := context.WithoutCancel(ctx)
	for {
		first, err := s.db.Exec(lasting, `INSERT INTO submissions (id) VALUES ($1) ON CONFLICT DO NOTHING`, id)
		if err != nil {
			return nil, err
		} else if first.RowsAffected() == 1 {
			break
		}
		if outcome, err := s.awaitTwin(ctx, id); !errors.Is(err, pgx.ErrNoRows) {
			return outcome, err
		}
	}
	deadline, _ := ctx.Deadline()
	acting, cancel := context.WithDeadline(lasting, deadline)
	defer cancel()
	outcome, err := act(acting)
	// If either of these is lost, a twin is refused, which is the safe side.
	if err != nil {
		_, _ = s.db.Exec(lasting, `DELETE FROM submissions WHERE id = $1`, id)
	} else {
		_, _ = s.db.Exec(lasting, `UPDATE submissions SET outcome = $2 WHERE id = $1`, id, outcome)
	}
	return outcome, err
}

// awaitTwin fails with pgx.ErrNoRows if the twin has failed.
func (s Store) awaitTwin(ctx context.Context, id []byte) (outcome []byte, _ error) {
	for {
		var old bool
		err := s.db.QueryRow(ctx, `SELECT outcome, created_at < now() - $2::interval FROM submissions WHERE id = $1`, id, outcomeLife).Scan(&outcome, &old)
		switch {
		case old:
			return nil, errSentBefore
		case err != nil || len(outcome) > 0:
			return outcome, err
		}
		select {
		case <-time.After(askEvery):
		case <-ctx.Done():
			return nil, errSentBefore
		}
	}
}
