package stripe

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// MaxKept is the most events that are kept for one consumer.
const MaxKept = 10_000

// ErrNoSuchEvent is also the answer for an event that has been applied or dismissed.
var ErrNoSuchEvent = fault.New(fault.NotFound, "no such event is kept; it may have been applied already")

// errFull makes Stripe send the event again, which it does for three days.
var errFull = fault.New(fault.QuotaExceeded, "Keyward already keeps %d events that it cannot use; mend or dismiss those on its Stripe page", MaxKept)

// KeptEvent is an event that could not be used yet.
type KeptEvent struct {
	Event
	// Reason is why the last try failed.
	Reason     string
	ReceivedAt time.Time
}

// Cursor returns the event's position in a list.
func (k KeptEvent) Cursor() cursor.Cursor { return cursor.At(k.ReceivedAt, k.ID) }

const keptColumns = `id, event, reason, created_at`

func scanKept(row pgx.Row) (KeptEvent, error) {
	var k KeptEvent
	var firstID string
	err := row.Scan(&firstID, &k.Event, &k.Reason, &k.ReceivedAt)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNoSuchEvent
	}
	k.ID = firstID
	return k, err
}

// keep stores an event, or merges it with the kept event of the same type and object.
func (s *Service) keep(ctx context.Context, consumerID string, e Event, reason string) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		// The lock keeps the count below true until the commit.
		locked, err := tx.Exec(ctx, `SELECT FROM stripe_endpoints WHERE id = $1 FOR UPDATE`, consumerID)
		if err != nil {
			return err
		}
		if locked.RowsAffected() == 0 {
			return ErrNoEndpoint
		}
		merged, err := tx.Exec(ctx, `
			UPDATE stripe_kept_events SET reason = $6, event = CASE WHEN happened_at <= $4 THEN $5 ELSE event END, happened_at = greatest(happened_at, $4)
			WHERE consumer_id = $1 AND type = $2 AND object_id = $3`, consumerID, e.Type, e.ObjectID, e.At, e, reason)
		if err != nil || merged.RowsAffected() > 0 {
			return err
		}
		// The first retry comes soon, in case the cause was mended while this delivery ran.
		added, err := tx.Exec(ctx, `
			INSERT INTO stripe_kept_events (consumer_id, id, type, object_id, reference, happened_at, event, reason, due_at)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8, now() + $9::interval
			WHERE (SELECT count(*) FROM stripe_kept_events WHERE consumer_id = $1) < $10`,
			consumerID, e.ID, e.Type, e.ObjectID, e.Reference(), e.At, e, reason, shortestWait, MaxKept)
		switch {
		case postgres.Violates(err, "stripe_kept_events_pkey"):
			return fault.New(fault.MalformedRequest, "another event with this id is kept")
		case err != nil:
			return err
		case added.RowsAffected() == 0:
			return errFull
		}
		return record(ctx, tx, event.StripeEventKept, consumerID, KeptEvent{Event: e, Reason: reason})
	})
}

// release drops the kept copy of an event that has been applied. The other kept events of its reference may
// have waited for it, so they are tried again.
func (s *Service) release(ctx context.Context, consumerID string, e Event) error {
	_, err := s.db.Exec(ctx, `
		WITH dropped AS (DELETE FROM stripe_kept_events WHERE consumer_id = $1 AND type = $2 AND object_id = $3 AND happened_at <= $4)
		UPDATE stripe_kept_events SET due_at = now() WHERE consumer_id = $1 AND reference = $5 AND $5 <> '' AND (type, object_id) <> ($2, $3)`,
		consumerID, e.Type, e.ObjectID, e.At, e.Reference())
	return err
}

func record(ctx context.Context, tx pgx.Tx, t event.Type, consumerID string, k KeptEvent) error {
	details := event.Details{Name: k.ObjectID, Kind: k.Type, Reference: k.Reference(), Reason: k.Reason}
	return event.Record(ctx, tx, event.Event{Type: t, ConsumerID: consumerID, SubjectID: k.ID, Details: details})
}

// KeptEvents returns a page of the consumer's kept events, newest first.
func (s *Service) KeptEvents(ctx context.Context, consumerID string, after cursor.Cursor, limit int) (cursor.Page[KeptEvent], error) {
	var w postgres.Where
	w.Seek("consumer_id", consumerID)
	clauses, args := w.NewestFirst(after, limit)
	rows, _ := s.db.Query(ctx, `SELECT `+keptColumns+` FROM stripe_kept_events`+clauses, args...)
	kept, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (KeptEvent, error) { return scanKept(row) })
	return cursor.Cut(kept, limit, KeptEvent.Cursor), err
}

// KeptEvent returns one of the consumer's kept events, or fails with ErrNoSuchEvent.
func (s *Service) KeptEvent(ctx context.Context, consumerID, id string) (KeptEvent, error) {
	return scanKept(s.db.QueryRow(ctx, `SELECT `+keptColumns+` FROM stripe_kept_events WHERE consumer_id = $1 AND id = $2`, consumerID, id))
}

// CountKept returns how many events are kept for the consumer.
func (s *Service) CountKept(ctx context.Context, consumerID string) (n int, err error) {
	err = s.db.QueryRow(ctx, `SELECT count(*) FROM stripe_kept_events WHERE consumer_id = $1`, consumerID).Scan(&n)
	return n, err
}

// Mend is what the vendor supplies for a kept order, in place of what its event says. The JSON names are those
// of the API.
type Mend struct {
	// Plan is an id or a code.
	Plan      string     `json:"plan"`
	Email     string     `json:"email"`
	PaidUntil *time.Time `json:"paid_until"`
	Quantity  *int       `json:"quantity"`
}

// Apply tries a kept event now. If that fails, the event stays kept and the error gives the reason.
func (s *Service) Apply(ctx context.Context, c consumer.Consumer, id string, m Mend) error {
	k, err := s.KeptEvent(ctx, c.ID, id)
	if err != nil {
		return err
	}
	m.Plan, m.Email = field.Trim(m.Plan), field.Trim(m.Email)
	const onlyForOrders = "can only be given for an invoice or a Checkout"
	faults := fault.Fields{}
	faults.AddIf(k.Order == nil && m.Plan != "", "plan", onlyForOrders)
	faults.AddIf(k.Order == nil && m.Email != "", "email", onlyForOrders)
	faults.AddIf(k.Order == nil && m.PaidUntil != nil, "paid_until", onlyForOrders)
	faults.AddIf(k.Order == nil && m.Quantity != nil, "quantity", onlyForOrders)
	if err := faults.Err(); err != nil {
		return err
	}
	if m.Plan != "" {
		if m.Plan, err = s.planID(ctx, c, m.Plan); err != nil {
			return err
		}
	}
	return s.apply(ctx, c.ID, k.Event, m)
}

func (s *Service) planID(ctx context.Context, c consumer.Consumer, ref string) (string, error) {
	licenses, err := s.licenses(c)
	if err != nil {
		return "", err
	}
	plan, err := licenses.Plan(ctx, ref)
	if errors.Is(err, license.ErrNoSuchPlan) {
		err = license.ErrUnknownPlan
	}
	return plan.ID, err
}

// Dismiss drops a kept event without applying it, or fails with ErrNoSuchEvent.
func (s *Service) Dismiss(ctx context.Context, consumerID, id string) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		k, err := scanKept(tx.QueryRow(ctx, `DELETE FROM stripe_kept_events WHERE consumer_id = $1 AND id = $2 RETURNING `+keptColumns, consumerID, id))
		if err != nil {
			return err
		}
		return record(ctx, tx, event.StripeEventDismissed, consumerID, k)
	})
}
