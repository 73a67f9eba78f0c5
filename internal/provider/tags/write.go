// Package tags keeps each consumer's notes on an outside provider's licenses: in
// Postgres, and on each replica for as long as a marker in Redis stays the same.
package tags

import (
	"cmp"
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

// Write sets the tags in c, as asked for at a time or else now, and returns all that
// the license then has. A field that was asked for since keeps its value.
func Write(ctx context.Context, tx pgx.Tx, consumerID, licenseID string, c license.TermsChange, asked *time.Time) (*license.Tags, error) {
	return scan(tx.QueryRow(ctx, `
		INSERT INTO tags AS t SELECT $2, $1,
			$3, CASE WHEN $4 THEN at ELSE '-infinity' END, $5, CASE WHEN $6 THEN at ELSE '-infinity' END, $7, CASE WHEN $8 THEN at ELSE '-infinity' END
		FROM coalesce($9, clock_timestamp()) at
		ON CONFLICT (consumer_id, license_id) DO UPDATE SET `+newer("reference")+`, `+newer("email")+`, `+newer("metadata")+`
		RETURNING `+columns,
		consumerID, licenseID, c.Reference.Value, c.Reference.Set, c.Email.Value, c.Email.Set, string(c.Metadata.Value), c.Metadata.Set, asked))
}

// Swap is Write that also returns the tags from before.
func Swap(ctx context.Context, tx pgx.Tx, consumerID, licenseID string, c license.TermsChange, asked *time.Time) (before, after *license.Tags, err error) {
	// Writing no field locks the row, even one that did not exist.
	if before, err = Write(ctx, tx, consumerID, licenseID, license.TermsChange{}, nil); err != nil {
		return nil, nil, err
	}
	after, err = Write(ctx, tx, consumerID, licenseID, c, asked)
	return before, after, err
}

func newer(name string) string {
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
		d.Reference, d.Email, d.Metadata = t.Reference, t.Email, t.Metadata
	}
	return d
}

// Update changes nothing but tags, which needs no provider.
func (s *Store) Update(ctx context.Context, req idempotency.Request, l license.License, c license.TermsChange) (license.Receipt, error) {
	ctx = context.WithoutCancel(ctx) // a client who hangs up must not come between the commit and its announcement
	defer s.Invalidate(ctx, req.ConsumerID)
	return keystore.Atomically(ctx, s.db, req, func(tx pgx.Tx) (_ license.Receipt, err error) {
		old := l
		old.Tags, l.Tags, err = Swap(ctx, tx, req.ConsumerID, l.ID, c, nil)
		e := event.Event{Type: event.LicenseUpdated, ConsumerID: req.ConsumerID, SubjectID: l.ID, Details: Describe(l)}
		if err = cmp.Or(err, req.IfMatch.Check(old.Version)); err != nil {
			return license.Receipt{}, err
		}
		e.Details.Changed = l.Changes(old)
		e.Details.Difference = event.Compare(old.Audited(), l.Audited())
		if len(e.Details.Changed) > 0 {
			err = event.Record(ctx, tx, e)
		}
		return license.Receipt{License: &l}, err
	})
}
