package event

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// namingDepth is how many of a subject's latest events LastNames looks through.
const namingDepth = 5

// LastNames returns the name that each subject had in its latest events, if any. Unless consumerID is "", only
// that consumer's events count.
func (t Trail) LastNames(ctx context.Context, consumerID string, subjectIDs []string) (map[string]string, error) {
	rows, _ := t.db.Query(ctx, `
		SELECT asked.id, latest.details FROM unnest($2::text[]) asked (id), LATERAL (
			SELECT consumer_id, details, position FROM events WHERE subject_id = asked.id AND position IS NOT NULL
			ORDER BY position DESC LIMIT $3) latest
		WHERE $1 IN ('', latest.consumer_id) ORDER BY latest.position`, consumerID, subjectIDs, namingDepth)
	names := map[string]string{}
	var id string
	var details *Details
	_, err := pgx.ForEachRow(rows, []any{&id, &details}, func() error {
		if details.Name != "" {
			names[id] = details.Name
		}
		details = nil // Decoding into the same value would keep this name for the next row.
		return nil
	})
	return names, err
}
