package local

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

// newKey returns 125 random bits in groups that a person can read out. Base32
// has no 0 or 1 to confuse with O and I.
func newKey() string {
	t := rand.Text()
	return t[:5] + "-" + t[5:10] + "-" + t[10:15] + "-" + t[15:20] + "-" + t[20:25]
}

// Create implements license.Provider.
func (p Provider) Create(ctx context.Context, req license.Request, c license.Change) (license.Receipt, error) {
	return idempotency.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		l, _, err := scan(tx.QueryRow(ctx, `
			INSERT INTO licenses AS l (consumer_id, id, key, name, domains)
			SELECT id, $2, $3, $4, $5 FROM consumers WHERE id = $1 AND provider = 'local' FOR KEY SHARE RETURNING `+columns,
			p.consumerID, field.NewID(license.IDPrefix), newKey(), c.Name.Value, c.Domains.Or([]string{})))
		if errors.Is(err, license.ErrNotFound) {
			err = license.ErrConsumerChanged
		}
		return license.Receipt{License: &l}, err
	})
}

// Update implements license.Provider.
func (p Provider) Update(ctx context.Context, req license.Request, ref string, c license.Change) (license.Receipt, error) {
	return idempotency.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		l, _, err := scan(tx.QueryRow(ctx, `
			UPDATE licenses l SET revision = revision + 1, name = coalesce(nullif($3, ''), name), domains = coalesce($4, domains)
			WHERE`+matching(ref)+`RETURNING `+columns, p.consumerID, ref, c.Name.Value, c.Domains.Value))
		return license.Receipt{License: &l}, err
	})
}

// Delete implements license.Provider.
func (p Provider) Delete(ctx context.Context, req license.Request, ref string) (license.Receipt, error) {
	return idempotency.Atomically(ctx, p.db, req, func(tx pgx.Tx) (license.Receipt, error) {
		_, err := tx.Exec(ctx, `DELETE FROM licenses l WHERE`+matching(ref), p.consumerID, ref)
		return license.Receipt{}, err
	})
}
