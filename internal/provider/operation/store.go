package operation

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// Retention is how long a finished operation is kept.
const Retention = 30 * 24 * time.Hour

// errNotFound is also the answer for another consumer's operation.
var errNotFound = fault.New(fault.NotFound, "there is no such operation")

const columns = `id, coalesce(consumer_id, ''), kind, async, idempotency_key, change, domain, license_id, state,
	license, error, created_at, finished_at, actor, account, coalesce(claim, ''), wants, holds, lease,
	settle_at, greatest(settle_at - now(), '0'), needless, reply_lost, ended_by, forced`

// storedChange is the JSON in the column operations.change.
type storedChange struct {
	license.Change
	Before license.License `json:"before,omitzero"`
	Intent intent          `json:"intent,omitzero"`
}

func (op Operation) stored() storedChange {
	return storedChange{Change: op.Change, Before: op.before, Intent: op.intent}
}

func scan(row pgx.Row) (Operation, error) {
	var op Operation
	var change storedChange
	err := row.Scan(&op.ID, &op.ConsumerID, &op.Kind, &op.Async, &op.Key, &change, &op.Domain, &op.LicenseID, &op.State,
		&op.License, &op.Error, &op.CreatedAt, &op.FinishedAt, &op.actor, &op.account, &op.claim, &op.wants, &op.holds, &op.lease,
		&op.SettleAt, &op.unsettled, &op.AlreadyGone, &op.ReplyLost, &op.EndedBy, &op.Forced)
	op.Change = change.Change
	op.before = change.Before
	op.intent = change.Intent
	op.wasSent = op.SettleAt != nil
	if errors.Is(err, pgx.ErrNoRows) {
		err = errNotFound
	}
	return op, err
}

func collect(rows pgx.Rows) ([]Operation, error) {
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Operation, error) { return scan(row) })
}

func (j *Journal) get(ctx context.Context, id string) (Operation, error) {
	return scan(j.db.QueryRow(ctx, `SELECT `+columns+` FROM operations WHERE id = $1`, id))
}

// Get returns one of a consumer's operations.
func (j *Journal) Get(ctx context.Context, consumerID, id string) (Operation, error) {
	return scan(j.db.QueryRow(ctx, `SELECT `+columns+` FROM operations WHERE id = $1 AND consumer_id = $2`, id, consumerID))
}

// Backlog is the unresolved operations in one state.
type Backlog struct {
	State State
	Count int
	// Oldest is the age of the oldest of those operations.
	Oldest time.Duration
}

// Backlog returns an entry for each unresolved state, even one with no operation.
func (j *Journal) Backlog(ctx context.Context) ([]Backlog, error) {
	rows, _ := j.db.Query(ctx, `
		SELECT s, count(id), coalesce(now() - min(created_at), '0')
		FROM unnest($1::text[]) s LEFT JOIN operations ON state = s AND finished_at IS NULL GROUP BY s`,
		[]State{Queued, Checking, Sent, Unknown, NeedsReview})
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Backlog])
}

// Prune deletes the operations that finished before the given time.
func (j *Journal) Prune(ctx context.Context, before time.Time) error {
	return postgres.Prune(ctx, j.db, "operations", "created_at < $1 AND finished_at < $1", before)
}
