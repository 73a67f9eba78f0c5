package local

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// namedPlan is the condition for the plan of consumer $1 with the id or code $2.
func namedPlan(ref string) string {
	if strings.HasPrefix(ref, license.PlanIDPrefix) {
		return ` consumer_id = $1 AND id = $2 `
	}
	return ` consumer_id = $1 AND lower(code) = lower($2 COLLATE "C") `
}

// scanPlan reads a plan from the column terms. Any further columns go into more.
func scanPlan(row pgx.Row, more ...any) (plan license.Plan, err error) {
	err = row.Scan(append([]any{&plan}, more...)...)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		err = license.ErrNoSuchPlan
	case postgres.Violates(err, "plans_code_unique"):
		err = fault.New(fault.CodeTaken, "another plan of this consumer has that code")
	case postgres.Violates(err, "licenses_plan"):
		err = fault.New(fault.PlanInUse, "the plan still has licenses; move them to another plan, or delete them")
	}
	return plan, err
}

// planToJoin returns the plan that c names, and the database's time. The plan cannot be deleted until tx
// ends. Both results are zero if c names no plan.
func (p Provider) planToJoin(ctx context.Context, tx pgx.Tx, c license.Change) (_ *license.Plan, now time.Time, _ error) {
	ref := c.Terms.Plan.Value
	if ref == "" {
		return nil, now, nil
	}
	plan, err := scanPlan(tx.QueryRow(ctx, `SELECT terms, now() FROM plans WHERE`+namedPlan(ref)+`FOR KEY SHARE`, p.consumerID, ref), &now)
	if errors.Is(err, license.ErrNoSuchPlan) {
		err = license.ErrUnknownPlan
	}
	return &plan, now, err
}

// Plan implements license.PlanReader.
func (p Provider) Plan(ctx context.Context, ref string) (license.Plan, error) {
	return postgres.Read(ctx, p.db.Pool, func(ctx context.Context, db postgres.Querier) (license.Plan, error) {
		return scanPlan(db.QueryRow(ctx, `SELECT terms FROM plans WHERE`+namedPlan(ref), p.consumerID, ref))
	})
}

// Plans implements license.PlanReader.
func (p Provider) Plans(ctx context.Context, after cursor.Cursor, limit int) (cursor.Page[license.Plan], error) {
	var w postgres.Where
	w.Seek("consumer_id", p.consumerID)
	clauses, args := w.NewestFirst(after, limit)
	plans, err := postgres.Read(ctx, p.db.Pool, func(ctx context.Context, db postgres.Querier) ([]license.Plan, error) {
		rows, _ := db.Query(ctx, `SELECT terms FROM plans`+clauses, args...)
		return pgx.CollectRows(rows, pgx.RowTo[license.Plan])
	})
	return cursor.Cut(plans, limit, license.Plan.Cursor), err
}

// planColumns are the columns for planArguments, followed by created_at.
const planColumns = `consumer_id, id, code, terms, seat_lease, by_domain, metered, created_at`

func (p Provider) planArguments(plan license.Plan) []any {
	return []any{p.consumerID, plan.ID, plan.Code, plan, leaseOf(&plan), plan.SeatBy == license.ByDomain, len(plan.Meters) > 0}
}

func (p Provider) recordPlan(ctx context.Context, tx pgx.Tx, t event.Type, plan license.Plan, d event.Difference) error {
	return event.Record(ctx, tx, event.Event{
		Type: t, ConsumerID: p.consumerID, SubjectID: plan.ID,
		Details: event.Details{Name: plan.Name, Plan: plan.Code, Changed: d.Fields(), Difference: d},
	})
}

// CreatePlan implements license.PlanWriter.
func (p Provider) CreatePlan(ctx context.Context, req idempotency.Request, plan license.Plan) (license.Plan, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Plan, error) {
		plan, err := scanPlan(tx.QueryRow(ctx, `
			INSERT INTO plans (`+planColumns+`)
			SELECT id, $2, $3, $4, $5, $6, $7, $8 FROM consumers WHERE id = $1 AND provider = 'local' FOR KEY SHARE
			RETURNING terms`, append(p.planArguments(plan), plan.CreatedAt)...))
		if errors.Is(err, license.ErrNoSuchPlan) {
			return plan, fault.ErrConsumerChanged
		} else if err != nil {
			return plan, err
		}
		if err := p.claimPrices(ctx, tx, plan); err != nil {
			return plan, err
		}
		return plan, p.recordPlan(ctx, tx, event.PlanCreated, plan, event.Difference{})
	})
}

// UpdatePlan implements license.PlanWriter.
func (p Provider) UpdatePlan(ctx context.Context, req idempotency.Request, ref string, c license.PlanChange) (license.Plan, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Plan, error) {
		return p.updatePlan(ctx, tx, req.IfMatch, ref, c)
	})
}

func (p Provider) updatePlan(ctx context.Context, tx pgx.Tx, ifMatch field.Precondition, ref string, c license.PlanChange) (license.Plan, error) {
	old, err := scanPlan(tx.QueryRow(ctx, `SELECT terms FROM plans WHERE`+namedPlan(ref)+`FOR NO KEY UPDATE`, p.consumerID, ref))
	if err != nil {
		return old, err
	}
	if err := ifMatch.Check(old.Version); err != nil {
		return old, err
	}
	plan := c.Apply(old)
	difference := event.Compare(old, plan)
	if len(difference.After) == 0 {
		return old, nil
	}
	plan, err = scanPlan(tx.QueryRow(ctx, `
			UPDATE plans SET code = $3, terms = $4, seat_lease = $5, by_domain = $6, metered = $7
			WHERE consumer_id = $1 AND id = $2 RETURNING terms`, p.planArguments(plan)...))
	if err != nil {
		return plan, err
	}
	if err := p.replacePrices(ctx, tx, old, plan); err != nil {
		return plan, err
	}
	return plan, p.recordPlan(ctx, tx, event.PlanUpdated, plan, difference)
}

// DeletePlan implements license.PlanWriter.
func (p Provider) DeletePlan(ctx context.Context, req idempotency.Request, ref string) (license.Receipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		plan, err := scanPlan(tx.QueryRow(ctx, `DELETE FROM plans WHERE`+namedPlan(ref)+`RETURNING terms`, p.consumerID, ref))
		if errors.Is(err, license.ErrNoSuchPlan) {
			return license.Receipt{}, nil
		}
		if err != nil {
			return license.Receipt{}, err
		}
		if err := req.IfMatch.Check(plan.Version); err != nil {
			return license.Receipt{}, err
		}
		return license.Receipt{}, p.recordPlan(ctx, tx, event.PlanDeleted, plan, event.Difference{})
	})
}
