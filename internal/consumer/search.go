package consumer

import (
	"context"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// hasID is the condition for the consumer whose id, or whose token's id, is $2.
const hasID = `id IN ($2, (SELECT consumer_id FROM tokens WHERE id = $2))`

// Search is List for the consumers whose name contains text in any spelling, or whose id or token id equals it.
func (s *Service) Search(ctx context.Context, text string, offset, limit int) ([]Consumer, int, error) {
	if text == "" {
		return s.List(ctx, offset, limit)
	}
	const matches = `WHERE name ~ $1 OR ` + hasID
	pattern, id := field.Pattern(text), strings.ToLower(text)
	var total int
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM consumers `+matches, pattern, id).Scan(&total); err != nil {
		return nil, 0, err
	}
	page, err := s.find(ctx, matches+` ORDER BY created_at, id OFFSET $3 LIMIT $4`, pattern, id, offset, limit)
	return page, total, err
}

// Meant returns the id of the consumer that has text as its whole name in any spelling, or as its id or a
// token's id. It returns "" if there is none.
func (s *Service) Meant(ctx context.Context, text string) (string, error) {
	found, err := s.find(ctx, `WHERE name ~ $1 OR name = $3 OR `+hasID+` ORDER BY name = $3 DESC LIMIT 2`,
		"^"+field.Pattern(text)+"$", strings.ToLower(text), text)
	switch {
	case err != nil || len(found) == 0:
		return "", err
	case len(found) > 1 && found[0].Name != text:
		return "", fault.Invalid("q", "could mean "+found[0].Name+" or "+found[1].Name+"; spell the name exactly")
	}
	return found[0].ID, nil
}
