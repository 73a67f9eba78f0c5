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
	paused bool
}

// endpoint returns pgx.ErrNoRows for a webhook that is to be sent nothing: it was
// deleted or switched off, or its consumer is locked out.
func (s *Store) endpoint(ctx context.Context, id string) (endpoint, error) {
	to := endpoint{header: http.Header{}}
	var header []byte
	err := s.db.QueryRow(ctx, `
		SELECT url, secret, headers, (paused_until > now()) IS TRUE FROM webhooks w JOIN consumers c ON c.id = consumer_id
		WHERE w.id = $1 AND c.active AND NOT disabled`, id).Scan(&to.url, &to.key, &header, &to.paused)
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
