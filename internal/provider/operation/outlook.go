package operation

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
)

// Actor returns who asked for the operation.
func (op Operation) Actor() event.Actor { return op.actor }

// Provider returns the name of the provider that the write is for.
func (op Operation) Provider() string {
	name, _, _ := strings.Cut(op.account, ":")
	return name
}

// Before returns the name and domains that Keyward knew the license by, if it did.
func (op Operation) Before() (name string, domains []string) {
	return op.before.Name, op.before.Domains
}

// Name returns the name that the license is to have, or had, or "" if Keyward does not know it.
func (op Operation) Name() string { return op.Change.Name.Or(op.before.Name) }

// Verb is like Kind, but it tells a renewal, a suspension and a reinstatement from other updates.
func (op Operation) Verb() string {
	suspended := op.Change.Terms.Suspended
	switch {
	case op.intent.Renewal != nil:
		return "renew"
	case op.Kind == Update && suspended.Value:
		return "suspend"
	case op.Kind == Update && suspended.Set:
		return "reinstate"
	}
	return string(op.Kind)
}

// Unsettled reports whether the provider may still act on a write that it has not answered.
func (op Operation) Unsettled() bool { return op.unsettled > 0 }

// Cancelable reports whether the write still waits in the queue.
func (op Operation) Cancelable() bool {
	return op.Async && (op.State == Queued || op.State == Checking)
}

// TriedUntil returns when a queued write is given up.
func (op Operation) TriedUntil() time.Time { return op.CreatedAt.Add(queueLife) }

// ResolvedBy returns when an unknown outcome will be known, if the provider's list can be read.
func (j *Journal) ResolvedBy(op Operation) time.Time {
	return op.SettleAt.Add(2 * j.settings.ReconcileEvery) // The first look-up may begin just before the window ends.
}

// Setback counts one consumer's background writes that have met errors. No caller is waiting for
// those writes, so the dashboard reports them.
type Setback struct {
	ConsumerID string
	// GivenUp is set if the writes have failed for good. Otherwise Keyward is still trying them.
	GivenUp bool
	Count   int
	// Error is the error of the newest of the writes.
	Error *fault.Error
	// Ended is set if the writes were given up, and a later write of the same kind has succeeded
	// on the account.
	Ended bool
}

// maxSetbacks bounds the writes of each sort that Setbacks counts.
const maxSetbacks = 1000

// Setbacks returns the pending writes that have met an error, and the queued ones that have failed since t.
func (j *Journal) Setbacks(ctx context.Context, t time.Time) ([]Setback, error) {
	rows, _ := j.db.Query(ctx, `
		SELECT consumer_id, given_up, n, error, given_up AND EXISTS (
			SELECT FROM operations WHERE state = 'succeeded' AND account = newest.account AND kind = newest.kind AND finished_at > newest.finished_at)
		FROM (SELECT DISTINCT ON (consumer_id, given_up) *, count(*) OVER (PARTITION BY consumer_id, given_up) n FROM (
				(SELECT consumer_id, account, kind, error, created_at, finished_at, false given_up FROM operations
					WHERE finished_at IS NULL AND state <> 'needs_review' AND error IS NOT NULL LIMIT $2)
				UNION ALL (SELECT consumer_id, account, kind, error, created_at, finished_at, true FROM operations
					WHERE state = 'failed' AND async AND finished_at > $1 ORDER BY finished_at DESC LIMIT $2)) troubled
			WHERE consumer_id IS NOT NULL AND error IS NOT NULL ORDER BY consumer_id, given_up, finished_at DESC, created_at DESC) newest
		ORDER BY n DESC, consumer_id`, t, maxSetbacks)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Setback])
}
