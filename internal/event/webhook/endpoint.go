package webhook

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

// endpoint is a webhook with its signing key and headers decrypted.
type endpoint struct {
	url    string
	key    []byte
	header http.Header
	// waits is set while its deliveries are paused or held.
	waits bool
	// own is set if the consumer added the webhook itself.
	own bool
}

// endpoint returns pgx.ErrNoRows for a webhook that was deleted or switched off.
func (s *Store) endpoint(ctx context.Context, id string) (endpoint, error) {
	to := endpoint{header: http.Header{}}
	var header []byte
	err := s.db.QueryRow(ctx, `
		SELECT url, secret, headers, (paused_until > now()) IS TRUE OR `+held+`, token_id IS NOT NULL
		FROM webhooks WHERE id = $1 AND NOT disabled`, id).Scan(&to.url, &to.key, &header, &to.waits, &to.own)
	if err != nil {
		return to, err
	}
	to.key, err = s.keys.Open(id, to.key)
	if err != nil || header == nil {
		return to, err
	}
	header, err = s.keys.Open(id, header)
	if err != nil {
		return to, err
	}
	err = json.Unmarshal(header, &to.header)
	return to, err
}

// pause has every replica hold a webhook's deliveries back for a while.
func (s *Store) pause(ctx context.Context, id string, d time.Duration) error {
	_, err := s.db.Exec(ctx, `
		UPDATE webhooks SET paused_until = greatest(paused_until, now() + $2::interval) WHERE id = $1 AND NOT disabled`, id, d)
	return err
}
