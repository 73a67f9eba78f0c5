// Package tags stores the fields that a consumer adds to an outside provider's licenses: a
// reference, an email address and metadata. They are kept in Postgres. Each replica caches them
// until a marker in Redis changes.
package tags

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// Write sets the tags in c, and returns all of the license's tags.
//
// A queued operation may finish after a later request. So each field stores when its value was
// requested, and keeps that value if it is newer than requestedAt. A nil requestedAt means now.
func Write(ctx context.Context, tx pgx.Tx, consumerID, licenseID string, c license.TermsChange, requestedAt *time.Time) (*license.Tags, error) {
	return scan(tx.QueryRow(ctx, `
		INSERT INTO tags AS t SELECT $2, $1,
			$3, CASE WHEN $4 THEN at ELSE '-infinity' END, $5, CASE WHEN $6 THEN at ELSE '-infinity' END, $7, CASE WHEN $8 THEN at ELSE '-infinity' END
		FROM coalesce($9, clock_timestamp()) at
		ON CONFLICT (consumer_id, license_id) DO UPDATE SET `+keepNewer("reference")+`, `+keepNewer("email")+`, `+keepNewer("metadata")+`
		RETURNING `+columns,
		consumerID, licenseID, c.Reference.Value, c.Reference.Set, c.Email.Value, c.Email.Set, string(c.Metadata.Value), c.Metadata.Set, requestedAt))
}

// Swap is like Write, but also returns the tags as they were before the write.
func Swap(ctx context.Context, tx pgx.Tx, consumerID, licenseID string, c license.TermsChange, requestedAt *time.Time) (before, after *license.Tags, err error) {
	// A write of no fields creates the row if it is missing, locks it, and returns the current
	// tags.
	if before, err = Write(ctx, tx, consumerID, licenseID, license.TermsChange{}, nil); err != nil {
		return nil, nil, err
	}
	after, err = Write(ctx, tx, consumerID, licenseID, c, requestedAt)
	return before, after, err
}

// Retract takes back the Write that was requested at requestedAt. It clears the fields that still have that
// write's values, and deletes the row if no other write has set any.
func Retract(ctx context.Context, tx pgx.Tx, consumerID, licenseID string, requestedAt time.Time) error {
	const row = ` WHERE consumer_id = $1 AND license_id = $2`
	var batch pgx.Batch
	batch.Queue(`UPDATE tags SET `+unset("reference")+`, `+unset("email")+`, `+unset("metadata")+row, consumerID, licenseID, requestedAt)
	batch.Queue(`DELETE FROM tags`+row+` AND greatest(reference_at, email_at, metadata_at) = '-infinity'`, consumerID, licenseID)
	return tx.SendBatch(ctx, &batch).Close()
}

// unset returns the SET clauses that clear a column if its value was requested at $3.
func unset(name string) string {
	return fmt.Sprintf(`%[1]s = CASE %[1]s_at WHEN $3 THEN '' ELSE %[1]s END, %[1]s_at = coalesce(nullif(%[1]s_at, $3), '-infinity')`, name)
}

// keepNewer returns the SET clauses that keep the more recently requested value of a column.
func keepNewer(name string) string {
	return fmt.Sprintf(`%[1]s = CASE WHEN excluded.%[1]s_at > t.%[1]s_at THEN excluded.%[1]s ELSE t.%[1]s END,
		%[1]s_at = greatest(excluded.%[1]s_at, t.%[1]s_at)`, name)
}

// Of returns a consumer's tags on one license, or nil.
func Of(ctx context.Context, db postgres.Querier, consumerID, licenseID string) (*license.Tags, error) {
	return scan(db.QueryRow(ctx, `SELECT `+columns+` FROM tags WHERE consumer_id = $1 AND license_id = $2`, consumerID, licenseID))
}

const columns = `reference, email, nullif(metadata, '')`

func scan(row pgx.Row) (*license.Tags, error) {
	var t license.Tags
	err := row.Scan(&t.Reference, &t.Email, (*[]byte)(&t.Metadata))
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return &t, err
}

// Describe returns an event's details for a license with its tags.
func Describe(l license.License) event.Details {
	d := event.Details{Name: l.Name, Domains: l.Domains}
	if t := l.Tags; t != nil {
		d.Reference = t.Reference
		d.Email = t.Email
		d.Metadata = t.Metadata
	}
	return d
}

// Update changes only a license's tags, so it does not call the provider.
func (s *Store) Update(ctx context.Context, req idempotency.Request, l license.License, c license.TermsChange) (license.Receipt, error) {
	// The caches must be invalidated after the commit, even if the client hangs up.
	ctx = context.WithoutCancel(ctx)
	defer s.Invalidate(ctx, req.ConsumerID)
	return keystore.Atomically(ctx, s.db, req, func(tx pgx.Tx) (_ license.Receipt, err error) {
		old := l
		old.Tags, l.Tags, err = Swap(ctx, tx, req.ConsumerID, l.ID, c, nil)
		if err != nil {
			return license.Receipt{}, err
		}
		if err := req.IfMatch.Check(old.Version); err != nil {
			return license.Receipt{}, err
		}
		e := event.Event{Type: event.LicenseUpdated, ConsumerID: req.ConsumerID, SubjectID: l.ID, Details: Describe(l)}
		e.Details.Changed = l.Changes(old)
		e.Details.Difference = event.Compare(old.Audited(), l.Audited())
		if len(e.Details.Changed) > 0 {
			err = event.Record(ctx, tx, e)
		}
		return license.Receipt{License: &l}, err
	})
}
