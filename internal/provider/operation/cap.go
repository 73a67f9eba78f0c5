package operation

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
)

// createsAhead matches the unresolved creates that may have bought a license, or are ahead in the
// queue. $1 is the account, $2 the consumer, and $3 and $4 the id and the time of the create that asks.
const createsAhead = `(account = ANY(` + sameAccount + `) OR consumer_id = $2) AND finished_at IS NULL AND kind = 'create' AND id <> $3
	AND (state NOT IN ('queued', 'checking') OR (created_at, id) < ($4, $3))`

// capacity holds an account's cap (max_licenses), and what the cap is checked against. That is the
// listing if the create needed one for its claim, and otherwise the headcount.
type capacity struct {
	*listing
	headcount headcount
	limit     int
	// full is set once a create has reached the cap, or was refused because of it.
	full bool
}

// capacityFor returns nil unless op is a create under a cap. seen is nil if op claims nothing.
func (j *Journal) capacityFor(ctx context.Context, op Operation, a Account, seen *listing) (*capacity, error) {
	switch {
	case op.Kind != Create || a.Cap == nil:
		return nil, nil
	case seen != nil:
		return &capacity{listing: seen, limit: *a.Cap}, nil
	}
	counted, err := j.count(ctx, a)
	return &capacity{headcount: counted, limit: *a.Cap}, err
}

// admit moves a write to Sent. It fails, and so rolls the step back, if a joined account has the
// write's claim or if the account is at its cap.
func (j *Journal) admit(ctx context.Context, tx pgx.Tx, op Operation, s step) (Operation, error) {
	sent, err := j.update(ctx, tx, op, s)
	if err == nil && s.seen != nil {
		err = checkJoinedClaims(ctx, tx, op, s.seen.began)
	}
	if err == nil && s.capacity != nil {
		err = j.checkCap(ctx, tx, op, s.capacity)
	}
	return sent, err
}

// checkCap refuses a create if the account is at its cap. A lock lets the creates pass one at a
// time, so each counts all that were sent before it.
func (j *Journal) checkCap(ctx context.Context, tx pgx.Tx, op Operation, p *capacity) error {
	if err := lockAccount(ctx, tx, op.account); err != nil {
		return err
	}
	var taken int
	var err error
	if p.listing != nil {
		taken, err = p.taken(ctx, tx, op)
	} else {
		taken, err = j.takenByCount(ctx, tx, op, p)
	}
	if err != nil {
		return err
	}
	p.full = taken+1 >= p.limit
	if taken >= p.limit {
		return fault.New(fault.QuotaExceeded, "the account has %d licenses, counting unresolved creates, and max_licenses is %d", taken, p.limit)
	}
	return nil
}

// taken returns how many licenses count against the cap. It starts from the provider's list, and
// applies the creates and deletes that have succeeded since the list began. It then adds the
// unresolved creates that may have bought a license, or are ahead of op in the queue.
func (p *capacity) taken(ctx context.Context, tx pgx.Tx, op Operation) (int, error) {
	rows, _ := tx.Query(ctx, `
		SELECT kind, license_id, '' FROM operations
		WHERE account = ANY(`+sameAccount+`) AND state = 'succeeded' AND kind <> 'update' AND finished_at >= clock_timestamp() - $5::interval
		UNION ALL
		SELECT kind, '', coalesce(claim, '') FROM operations WHERE `+createsAhead,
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
	claims = slices.DeleteFunc(claims, func(claim string) bool { // The list already has this create's license.
		return slices.ContainsFunc(p.holders[claim], func(id string) bool { return !deleted[id] })
	})
	return count + len(bought) + len(claims), err
}

// reportFull records the event consumer.cap_reached. It records the event again only after a
// delete has taken the account below its cap.
func (p *capacity) reportFull(ctx context.Context, tx pgx.Tx, op Operation) error {
	tag, err := tx.Exec(ctx, `UPDATE consumers SET cap_reached_at = clock_timestamp() WHERE id = $2 AND (cap_reached_at IS NULL OR EXISTS (
		SELECT FROM operations WHERE account = ANY(`+sameAccount+`) AND state = 'succeeded' AND kind = 'delete' AND NOT needless AND finished_at > cap_reached_at))`,
		op.account, op.ConsumerID)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	return event.Record(ctx, tx, event.Event{
		Type: event.ConsumerCapReached, ConsumerID: op.ConsumerID, SubjectID: op.ConsumerID, Actor: op.actor,
		Details: event.Details{MaxLicenses: &p.limit, OperationID: op.ID},
	})
}
