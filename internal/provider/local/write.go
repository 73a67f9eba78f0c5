package local

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// newKey returns 125 random bits in groups that a person can read out. Base32
// has no 0 or 1 to confuse with O and I.
func newKey() string {
	t := rand.Text()
	return t[:5] + "-" + t[5:10] + "-" + t[10:15] + "-" + t[15:20] + "-" + t[20:25]
}

// write runs a statement whose $1 is the consumer, and records the event of the
// license that it returns.
func (p Provider) write(ctx context.Context, req idempotency.Request, e event.Event, sql string, args ...any) (license.Receipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		l, err := p.apply(ctx, tx, e, sql, args...)
		return license.Receipt{License: &l}, err
	})
}

func (p Provider) apply(ctx context.Context, tx pgx.Tx, e event.Event, sql string, args ...any) (license.License, error) {
	l, _, err := scan(tx.QueryRow(ctx, sql+` RETURNING `+columns, append([]any{p.consumerID}, args...)...))
	if err != nil {
		return l, err
	}
	e.ConsumerID, e.SubjectID, e.Details.Name, e.Details.Domains = p.consumerID, l.ID, l.Name, l.Domains
	return l, event.Record(ctx, tx, e)
}

// Create implements license.Provider.
func (p Provider) Create(ctx context.Context, req idempotency.Request, c license.Change, _ bool) (license.Receipt, error) {
	t := c.Terms
	receipt, err := p.write(ctx, req, event.Event{Type: event.LicenseCreated}, `
		INSERT INTO licenses AS l (consumer_id, id, key, name, folded_name, domains, created_at, suspended,
			expires_at, max_activations, entitlements, reference, metadata)
		SELECT id, $2, $3, $4, $5, $6, coalesce($7, now()), $8, $9, $10, coalesce($11::json, '{}'), $12, coalesce($13::json, '{}')
		FROM consumers WHERE id = $1 AND provider = 'local' FOR KEY SHARE`,
		field.NewID(license.IDPrefix), t.Key.Or(newKey()), c.Name.Value, fold(c.Name.Value), c.Domains.Or([]string{}),
		nullIfZero(t.CreatedAt.Value), t.Suspended.Value, t.ExpiresAt.Value, t.MaxActivations.Value,
		t.Entitlements.Value, t.Reference.Value, []byte(t.Metadata.Value))
	switch {
	case errors.Is(err, license.ErrNotFound):
		err = fault.ErrConsumerChanged
	case postgres.Violates(err, "licenses_key_unique"):
		err = fault.New(fault.KeyTaken, "another license of this consumer has that key")
	}
	return receipt, err
}

func nullIfZero(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// Update implements license.Provider.
func (p Provider) Update(ctx context.Context, req idempotency.Request, ref string, c license.Change) (license.Receipt, error) {
	t := c.Terms
	return p.write(ctx, req, event.Event{Type: event.LicenseUpdated, Details: event.Details{Changed: c.Fields()}}, `
		UPDATE licenses l SET revision = revision + 1,
			name            = CASE WHEN $3 THEN $4 ELSE name END,
			folded_name     = CASE WHEN $3 THEN $5 ELSE folded_name END,
			expires_at      = CASE WHEN $6 THEN $7 ELSE expires_at END,
			max_activations = CASE WHEN $8 THEN $9 ELSE max_activations END,
			reference       = CASE WHEN $10 THEN $11 ELSE reference END,
			domains = coalesce($12, domains), entitlements = coalesce($13, entitlements), metadata = coalesce($14, metadata)
		WHERE`+matching(ref), ref,
		c.Name.Set, c.Name.Value, fold(c.Name.Value), t.ExpiresAt.Set, t.ExpiresAt.Value, t.MaxActivations.Set, t.MaxActivations.Value,
		t.Reference.Set, t.Reference.Value, c.Domains.Value, t.Entitlements.Value, []byte(t.Metadata.Value))
}

// SetSuspended implements license.Authority.
func (p Provider) SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool) (license.Receipt, error) {
	e := event.Event{Type: event.LicenseReinstated}
	if suspended {
		e.Type = event.LicenseSuspended
	}
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		l, err := lock(ctx, tx, matching(ref), p.consumerID, ref)
		if err == nil && (l.Terms.Status == license.Suspended) != suspended {
			l, err = p.apply(ctx, tx, e, `UPDATE licenses l SET revision = revision + 1, suspended = $3 WHERE`+matching(ref), ref, suspended)
		}
		return license.Receipt{License: &l}, err
	})
}

// Rotate implements license.Authority.
func (p Provider) Rotate(ctx context.Context, req idempotency.Request, ref string) (license.Receipt, error) {
	return p.write(ctx, req, event.Event{Type: event.LicenseRotated},
		`UPDATE licenses l SET revision = revision + 1, key = $3 WHERE`+matching(ref), ref, newKey())
}

// Delete implements license.Provider.
func (p Provider) Delete(ctx context.Context, req idempotency.Request, ref string) (license.Receipt, error) {
	return keystore.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		_, err := p.apply(ctx, tx, event.Event{Type: event.LicenseDeleted}, `DELETE FROM licenses l WHERE`+matching(ref), ref)
		if errors.Is(err, license.ErrNotFound) {
			err = nil
		}
		return license.Receipt{}, err
	})
}
