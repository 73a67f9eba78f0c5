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
	// own is set if the consumer added the webhook itself.
	own bool
}

// endpoint returns pgx.ErrNoRows for a webhook that is to be sent nothing: it was
// deleted, switched off or barred, or its consumer is locked out.
func (s *Store) endpoint(ctx context.Context, id string) (endpoint, error) {
	to := endpoint{header: http.Header{}}
	var header []byte
	err := s.db.QueryRow(ctx, `
		SELECT url, secret, headers, (paused_until > now()) IS TRUE, token_id IS NOT NULL
		FROM webhooks JOIN consumers c ON c.id = consumer_id
		WHERE webhooks.id = $1 AND c.active AND NOT disabled AND NOT `+barred, id).Scan(&to.url, &to.key, &header, &to.paused, &to.own)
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
