// Package mail sends a vendor's customers their keys and reminders. A change queues its mail in its
// own transaction. The queue names only the license: the key and the text are read when the mail is sent.
package mail

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// sendsMail is the condition under which the consumer c sends mail. Locking a consumer out stops its mail too.
const sendsMail = `(c.mail_from <> '' AND c.active)`

// QueueKey queues a mail with a license's key, in one statement. It does nothing if the consumer sends no
// mail, or the license has no address. A mail with that key that is still waiting is replaced.
func QueueKey(ctx context.Context, tx pgx.Tx, consumerID, licenseID string) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO mails (consumer_id, kind, license_id, recipient)
		SELECT c.id, 'key', l.id, l.email FROM licenses l JOIN consumers c ON c.id = l.consumer_id
		WHERE c.id = $1 AND l.id = $2 AND l.email <> '' AND `+sendsMail+`
		ON CONFLICT (license_id) WHERE kind = 'key' AND state = 'waiting' DO UPDATE
		SET id = DEFAULT, recipient = excluded.recipient, attempts = 0, error = '', server_fault = false,
			due_at = now(), created_at = now(), updated_at = now()`, consumerID, licenseID)
	return err
}
