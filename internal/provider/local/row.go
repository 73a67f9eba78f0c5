package local

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// planTerms is a subquery, and no join, so that it also serves RETURNING and a row that was waited for.
const planTerms = `(SELECT terms FROM plans WHERE id = l.plan_id)`

// judged is what a verdict depends on, besides the plan.
const judged = `l.id, l.domains, ` + status + `, coalesce(NOT l.suspended AND l.expires_at <= now() AND l.grace_until > now(), false),
	l.expires_at, l.grace, l.updates_until, l.max_activations, l.entitlements, l.meters, l.unstarted, l.trial_of`

func judgedFields(l *license.License) []any {
	t := &license.Terms{}
	l.Terms = t
	return []any{
		&l.ID, &l.Domains, &t.Status, &t.InGrace,
		&t.ExpiresAt, &t.Grace, &t.UpdatesUntil, &t.MaxActivations, &t.Entitlements, &t.Meters, &t.Unstarted, &t.TrialOf,
	}
}

const columns = judged + `, l.key, l.name, l.created_at, l.email, l.reference, l.metadata, ` + planTerms

// scan reads columns, and any that follow them.
func scan(row pgx.Row, more ...any) (l license.License, err error) {
	fields := judgedFields(&l)
	t := l.Terms
	err = row.Scan(slices.Concat(fields, []any{&l.Key, &l.Name, &l.CreatedAt, &t.Email, &t.Reference, (*[]byte)(&t.Metadata), &t.Plan}, more)...)
	if errors.Is(err, pgx.ErrNoRows) {
		err = license.ErrNotFound
	}
	return l, err
}

// A write sets the columns in written to the parameters in values: $1 is the consumer, and $2 the id.
const (
	written = `key, name, folded_name, domains, suspended, expires_at, grace, grace_until, updates_until, max_activations,
		entitlements, meters, unstarted, trial_of, plan_id, email, folded_email, reference, metadata`
	values = `$3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21`
)

func arguments(consumerID string, l license.License) []any {
	t := l.Terms
	var meters *license.Meters
	if len(t.Meters) > 0 {
		meters = &t.Meters
	}
	entitlements, planID := t.Entitlements, (*string)(nil)
	if entitlements == nil {
		entitlements = license.Entitlements{}
	}
	if t.Plan != nil {
		planID = &t.Plan.ID
	}
	return []any{
		consumerID, l.ID, l.Key, l.Name, field.Fold(l.Name), l.Domains, t.Status == license.Suspended, t.ExpiresAt, string(t.Grace), t.GraceUntil(),
		t.UpdatesUntil, t.MaxActivations, entitlements, meters, t.Unstarted, t.TrialOf, planID, t.Email, field.Fold(t.Email),
		t.Reference, []byte(t.Metadata),
	}
}

// insert stores a new license. One without a CreatedAt is issued now.
func insert(ctx context.Context, tx pgx.Tx, consumerID string, l license.License) (license.License, error) {
	l, err := scan(tx.QueryRow(ctx, `
		INSERT INTO licenses AS l (consumer_id, id, created_at, `+written+`) SELECT id, $2, coalesce($22, now()), `+values+`
		FROM consumers WHERE id = $1 AND provider = 'local' FOR KEY SHARE RETURNING `+columns,
		append(arguments(consumerID, l), nullIfZero(l.CreatedAt))...))
	switch {
	case errors.Is(err, license.ErrNotFound):
		return l, fault.ErrConsumerChanged
	case postgres.Violates(err, "licenses_key_unique"):
		return l, fault.New(fault.KeyTaken, "another license of this consumer has that key")
	case err != nil:
		return l, err
	}
	return l, record(ctx, tx, consumerID, l, event.Event{Type: event.LicenseCreated})
}

// save replaces a locked license. One that was live gets its notices, however far back its expiry is put.
func save(ctx context.Context, tx pgx.Tx, consumerID string, l license.License) (license.License, error) {
	return scan(tx.QueryRow(ctx, `
		UPDATE licenses l SET (`+written+`) = (`+values+`), revision = revision + 1,
			notices_after = CASE WHEN `+ends+` <= now() THEN notices_after ELSE '-infinity' END
		WHERE consumer_id = $1 AND id = $2 RETURNING `+columns, arguments(consumerID, l)...))
}

// locked is a license that cannot change until its transaction ends.
type locked struct {
	license.License
	// now is the database's time.
	now time.Time
}

// lock starts every change of a license or its seats, which is what makes limits hold in a race.
func lock(ctx context.Context, tx pgx.Tx, where, consumerID, ref string) (l locked, err error) {
	var onPlan bool
	l.License, err = scan(tx.QueryRow(ctx, `SELECT `+columns+`, now(), l.plan_id IS NOT NULL FROM licenses l WHERE`+where+`FOR NO KEY UPDATE`,
		consumerID, license.Spellings(ref)), &l.now, &onPlan)
	if err == nil && onPlan && l.Terms.Plan == nil { // it joined a plan that is younger than the statement
		return lock(ctx, tx, where, consumerID, ref)
	}
	return l, err
}

// record adds an event about l.
func record(ctx context.Context, tx pgx.Tx, consumerID string, l license.License, e event.Event) error {
	d, t := &e.Details, l.Terms
	e.ConsumerID, e.SubjectID = consumerID, l.ID
	d.Name, d.Reference, d.Email, d.Plan = l.Name, t.Reference, t.Email, t.Follows().Code
	if d.ActivationID == "" {
		d.Domains = l.Domains
	}
	if e.Type == event.LicenseRenewed || e.Type == event.LicenseExpiring || e.Type == event.LicenseExpired {
		d.ExpiresAt, d.GraceUntil, d.UpdatesUntil = t.ExpiresAt, t.GraceUntil(), t.UpdatesUntil
	}
	return event.Record(ctx, tx, e)
}

func nullIfZero(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}
