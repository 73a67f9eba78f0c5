package operation

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
)

// capacity holds an account's cap (max_licenses), and the list against which the cap is checked.
type capacity struct {
	*listing
	limit int
	// full is set once a create has reached the cap, or was refused because of it.
	full bool
}

// admit moves a create to Sent if the account is under its cap. An advisory lock admits an
// account's creates one at a time, so each create counts all that were sent before it.
func (j *Journal) admit(ctx context.Context, tx pgx.Tx, op Operation, s step) (Operation, error) {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, op.account); err != nil {
		return op, err
	}
	taken, err := s.capacity.taken(ctx, tx, op)
	if err != nil {
		return op, err
	}
	s.capacity.full = taken+1 >= s.capacity.limit
	if taken >= s.capacity.limit {
		return op, fault.New(fault.QuotaExceeded, "the account has %d licenses, counting unresolved creates, and max_licenses is %d", taken, s.capacity.limit)
	}
	return j.update(ctx, tx, op, s)
}

// taken returns how many sites count against the cap. It starts from the provider's list, and
// applies the creates and deletes that have succeeded since the list began. It then adds the
// unresolved creates that may have bought a site, or are ahead of op in the queue.
func (p *capacity) taken(ctx context.Context, tx pgx.Tx, op Operation) (int, error) {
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
	count := len(p.licenses)
	deleted := map[string]bool{}
	_, err := pgx.ForEachRow(rows, []any{&kind, &id, &claim}, func() error {
		_, listed := p.licenses[id]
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
	claims = slices.DeleteFunc(claims, func(claim string) bool { // The list already has this create's site.
		return slices.ContainsFunc(p.holders[claim], func(id string) bool { return !deleted[id] })
	})
	return count + len(bought) + len(claims), err
}

// reportFull records the event consumer.cap_reached. It records the event again only after a
// delete has taken the account below its cap.
func (p *capacity) reportFull(ctx context.Context, tx pgx.Tx, op Operation) error {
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
