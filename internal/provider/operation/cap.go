package operation

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
)

// places is how many sites an account may have, and a list of those that it had.
type places struct {
	*survey
	limit int
	// full is set once a create has taken the last place, or found none.
	full bool
}

// admit lets a create be sent if there is a place for it. An account's creates are
// admitted one at a time, so each sees all that were sent before it.
func (j *Journal) admit(ctx context.Context, tx pgx.Tx, op Operation, s step) (Operation, error) {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, op.account); err != nil {
		return op, err
	}
	taken, err := s.places.taken(ctx, tx, op)
	switch s.places.full = taken+1 >= s.places.limit; {
	case err != nil:
		return op, err
	case taken >= s.places.limit:
		return op, fault.New(fault.QuotaExceeded, "the account has %d licenses, counting unresolved creates, and max_licenses is %d", taken, s.places.limit)
	}
	return j.update(ctx, tx, op, s)
}

// taken counts the listed sites, corrected by the writes since, and the creates that
// may have bought one or are ahead of op in the queue.
func (p *places) taken(ctx context.Context, tx pgx.Tx, op Operation) (int, error) {
	rows, _ := tx.Query(ctx, `
		SELECT kind, license_id, '' FROM operations
		WHERE account = $1 AND state = 'succeeded' AND kind <> 'update' AND finished_at >= clock_timestamp() - $5::interval
		UNION ALL
		SELECT kind, '', claim FROM operations
		WHERE (account = $1 OR consumer_id = $2) AND finished_at IS NULL AND kind = 'create' AND id <> $3
			AND (state NOT IN ('queued', 'checking') OR (created_at, id) < ($4, $3))`,
		op.account, op.ConsumerID, op.ID, op.CreatedAt, time.Since(p.began)+skew)
	var kind Kind
	var id, claim string
	var bought, claims []string
	count, deleted := len(p.domains), map[string]bool{}
	_, err := pgx.ForEachRow(rows, []any{&kind, &id, &claim}, func() error {
		_, listed := p.domains[id]
		switch {
		case kind == Delete:
			if listed && !deleted[id] {
				count--
			}
			deleted[id] = true
		case id != "" && !listed:
			bought = append(bought, id)
		case id == "":
			claims = append(claims, claim)
		}
		return nil
	})
	bought = slices.DeleteFunc(bought, func(id string) bool { return deleted[id] })
	claims = slices.DeleteFunc(claims, func(claim string) bool { // its site is counted already
		return slices.ContainsFunc(p.holders[claim], func(id string) bool { return !deleted[id] })
	})
	return count + len(bought) + len(claims), err
}

// reportFull records that the cap is reached, unless it has stayed so since the last time.
func (p *places) reportFull(ctx context.Context, tx pgx.Tx, op Operation) error {
	tag, err := tx.Exec(ctx, `UPDATE consumers SET cap_reached_at = clock_timestamp() WHERE id = $1 AND (cap_reached_at IS NULL OR EXISTS (
		SELECT FROM operations WHERE account = $2 AND state = 'succeeded' AND kind = 'delete' AND NOT needless AND finished_at > cap_reached_at))`,
		op.ConsumerID, op.account)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	return event.Record(ctx, tx, event.Event{
		Type: event.ConsumerCapReached, ConsumerID: op.ConsumerID, SubjectID: op.ConsumerID, Actor: op.actor,
		Details: event.Details{MaxLicenses: &p.limit, OperationID: op.ID},
	})
}
