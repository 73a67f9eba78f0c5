// Package session keeps what every replica must know of the dashboard's
// sessions: which have ended, which forms were sent, and the uploads that await import.
package session

import (
	"context"
	"errors"
	"time"

	"keyward/internal/platform/postgres"
	"keyward/internal/platform/redisconn"
)

// Life is how long a session lasts.
const Life = 12 * time.Hour

// Store is safe for concurrent use.
type Store struct {
	db    *postgres.DB
	redis *redisconn.Client
}

// NewStore returns the sessions of a deployment.
func NewStore(db *postgres.DB, redis *redisconn.Client) Store { return Store{db: db, redis: redis} }

func endedKey(id string) string { return "kw:session-ended:" + id }

// End ends a session on every replica. The copy in Redis works while Postgres is down, but Redis may evict it,
// so End fails unless Postgres has stored it too.
func (s Store) End(ctx context.Context, id string) error {
	s.redis.Set(ctx, endedKey(id), "", Life)
	_, err := s.db.Exec(ctx, `INSERT INTO ended_sessions VALUES ($1, now() + $2) ON CONFLICT DO NOTHING`, id, Life)
	return err
}

// Ended reports whether a session was ended. An error means that Redis has no record of it and Postgres could
// not be asked.
func (s Store) Ended(ctx context.Context, id string) (ended bool, err error) {
	if s.redis.Exists(ctx, endedKey(id)).Val() > 0 {
		return true, nil
	}
	err = s.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM ended_sessions WHERE id = $1)`, id).Scan(&ended)
	return ended, err
}

// Prune erases old outcomes, and deletes expired submissions, ended sessions and uploads.
func (s Store) Prune(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `UPDATE submissions SET outcome = '' WHERE outcome <> '' AND created_at < now() - $1::interval`, outcomeLife)
	return errors.Join(err,
		postgres.Prune(ctx, s.db, "submissions", `created_at < now() - $1::interval`, Life),
		postgres.Prune(ctx, s.db, "ended_sessions", `expires_at < now()`),
		postgres.Prune(ctx, s.db, "uploads", `created_at < now() - $1::interval`, uploadLife))
}
