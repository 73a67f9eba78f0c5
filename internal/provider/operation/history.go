package operation

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/license"
	"keyward/internal/platform/postgres"
)

// skew widens a time range whose start came from another replica's clock. A range that is too wide
// does no harm, since applying a write to a list twice changes nothing.
const skew = 2 * time.Second

// History reads the writes that providers have confirmed.
type History struct{ db *postgres.DB }

// NewHistory returns the history in the journal's table.
func NewHistory(db *postgres.DB) History { return History{db: db} }

// Since returns an account's writes since t, oldest first.
func (h History) Since(ctx context.Context, account string, t time.Time) ([]license.Written, error) {
	rows, _ := h.db.Query(ctx, `
		SELECT license_id, license FROM operations
		WHERE account = $1 AND state = 'succeeded' AND finished_at >= now() - $2::interval ORDER BY finished_at`,
		account, time.Since(t)+skew)
	return collectWritten(rows)
}

// Now reads the journal's clock. If Postgres does not answer, it returns a time that is surely not
// later.
func (h History) Now(ctx context.Context) time.Time {
	now := time.Now().Add(-skew).Truncate(time.Microsecond)
	_ = h.db.QueryRow(ctx, `SELECT now()`).Scan(&now)
	return now
}

// After returns an account's writes since a time on the journal's clock, oldest first.
func (h History) After(ctx context.Context, account string, t time.Time) ([]license.Written, error) {
	rows, _ := h.db.Query(ctx, `
		SELECT license_id, license FROM operations
		WHERE account = $1 AND state = 'succeeded' AND finished_at >= $2 ORDER BY finished_at`, account, t)
	return collectWritten(rows)
}

// Last returns a license as an account's last write left it, or nil if that write deleted it. The
// time is on this replica's clock, and is zero if there was no write.
func (h History) Last(ctx context.Context, account, id string) (l *license.License, at time.Time, err error) {
	var age time.Duration
	err = h.db.QueryRow(ctx, `
		SELECT license, clock_timestamp() - finished_at FROM operations
		WHERE license_id = $2 AND account = $1 AND state = 'succeeded' ORDER BY finished_at DESC LIMIT 1`, account, id).Scan(&l, &age)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, time.Time{}, nil
	case err != nil:
		return nil, time.Time{}, err
	case l != nil:
		l.Tags = nil
	}
	return l, time.Now().Add(-age), nil
}

func collectWritten(rows pgx.Rows) ([]license.Written, error) {
	writes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[license.Written])
	for _, w := range writes {
		if w.License != nil {
			w.License.Tags = nil // Tags belong to one consumer, and the list is shared.
		}
	}
	return writes, err
}

// Seen returns a license as Keyward last wrote it or, if there is no such write, as the last sync
// found it. seen is false if Keyward has deleted the license since.
func (j *Journal) Seen(ctx context.Context, account, id string) (_ license.License, seen bool, _ error) {
	var l *license.License
	err := j.db.QueryRow(ctx, `
		(SELECT license FROM operations WHERE license_id = $2 AND account = $1 AND state = 'succeeded' ORDER BY finished_at DESC LIMIT 1)
		UNION ALL SELECT license FROM sites WHERE account = $1 AND license_id = $2 LIMIT 1`, account, id).Scan(&l)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	if l == nil || err != nil {
		return license.License{}, false, err
	}
	l.Tags = nil
	return *l, true, nil
}

// Known returns the ids of a few licenses that an account has listed or bought. Some may be gone by now.
func (j *Journal) Known(ctx context.Context, account string) ([]string, error) {
	rows, _ := j.db.Query(ctx, `
		(SELECT license_id FROM account_samples WHERE account = $1 LIMIT 2)
		UNION (SELECT license_id FROM sites WHERE account = $1 LIMIT 2)
		UNION (SELECT license_id FROM operations WHERE account = $1 AND state = 'succeeded' AND kind = 'create' ORDER BY finished_at DESC LIMIT 2)`,
		account)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Scope selects the writes that may explain a difference between two lists of an account.
type Scope struct {
	Account string
	// Since is when the first list began, and Pending the writes that were under way then.
	Since   time.Time
	Pending []string
	// LicenseIDs and Claims also select writes that were made through other accounts. Another
	// account may be a second token for the same licenses.
	LicenseIDs, Claims []string
}

// Within returns the writes in a scope: first those that succeeded, oldest first, and then those
// whose outcome is not known.
func Within(ctx context.Context, db postgres.Querier, s Scope) ([]Operation, error) {
	rows, _ := db.Query(ctx, `SELECT `+columns+` FROM operations WHERE id = ANY(ARRAY(
			SELECT id FROM operations WHERE state = 'succeeded' AND account = $1 AND finished_at >= $2
			UNION SELECT id FROM operations WHERE state = 'succeeded' AND license_id = ANY($4) AND finished_at >= $2
			UNION SELECT id FROM operations WHERE state = 'succeeded' AND id = ANY($3)
			UNION SELECT id FROM operations WHERE finished_at IS NULL AND state IN ('sent', 'unknown', 'needs_review')
				AND (account = ANY(`+sameAccount+`) OR license_id = ANY($4) OR claim = ANY($5))))
		AND NOT needless ORDER BY finished_at`, pgx.QueryExecModeCacheDescribe, s.Account, s.Since, s.Pending, s.LicenseIDs, s.Claims)
	return collect(rows)
}
