package session

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/field"
)

const uploadLife = time.Hour

// Keep stores an uploaded file in place of the consumer's previous upload, and returns its id.
func (s Store) Keep(ctx context.Context, consumerID string, content []byte) (string, error) {
	id := field.NewID("upl_")
	_, err := s.db.Exec(ctx, `INSERT INTO uploads VALUES ($1, $2, $3)
		ON CONFLICT (consumer_id) DO UPDATE SET id = $2, content = $3, created_at = now()`, consumerID, id, content)
	return id, err
}

// Upload returns a file that Keep stored.
func (s Store) Upload(ctx context.Context, consumerID, id string) (content []byte, err error) {
	err = s.db.QueryRow(ctx, `SELECT content FROM uploads WHERE consumer_id = $1 AND id = $2`, consumerID, id).Scan(&content)
	if errors.Is(err, pgx.ErrNoRows) {
		err = fault.New(fault.NotFound, "the file was kept for an hour, or until someone uploaded another; upload it again")
	}
	return content, err
}
