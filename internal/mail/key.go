package mail

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/consumer"
	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/platform/ratelimit"
)

// resendsPerLicense keeps a vendor's runaway script from flooding a customer.
var resendsPerLicense = ratelimit.Rule{Limit: 10, Period: time.Hour}

// QueueKey queues a mail with a license's key, in one statement. It does nothing if the consumer has no
// sender, or the license has no address. A mail with that key that is still waiting is replaced.
func QueueKey(ctx context.Context, tx pgx.Tx, consumerID, licenseID string) error {
	_, err := queueKey(ctx, tx, consumerID, licenseID)
	return err
}

func queueKey(ctx context.Context, tx pgx.Tx, consumerID, licenseID string) (queued bool, err error) {
	tag, err := tx.Exec(ctx, `
		INSERT INTO mails (consumer_id, kind, license_id, recipient)
		SELECT c.id, 'key', l.id, l.email FROM licenses l JOIN consumers c ON c.id = l.consumer_id
		WHERE c.id = $1 AND l.id = $2 AND l.email <> '' AND `+hasSender+` FOR KEY SHARE
		ON CONFLICT (license_id) WHERE kind = 'key' AND state = 'waiting' DO UPDATE
		SET id = DEFAULT, recipient = excluded.recipient, attempts = 0, error = '', server_fault = false,
			due_at = now(), created_at = now(), updated_at = now()`, consumerID, licenseID)
	return tag.RowsAffected() == 1, err
}

// SendKey queues a mail with the key of one of the consumer's licenses, which ref names by id or key.
func (s *Service) SendKey(ctx context.Context, c consumer.Consumer, licenses license.Service, req idempotency.Request, ref string) (license.Outcome, error) {
	write := idempotency.Write[string]{Action: "send key", Ref: ref}
	return idempotency.Once(ctx, licenses.Keys, req, write, func(req idempotency.Request) (license.Receipt, error) {
		if err := s.CheckOn(c); err != nil {
			return license.Receipt{}, err
		}
		l, _, err := licenses.Get(ctx, ref, false)
		if err != nil {
			return license.Receipt{}, err
		}
		if err := s.admitResend(ctx, req, l); err != nil {
			return license.Receipt{}, err
		}
		return keystore.Atomically(ctx, s.db, req, func(tx pgx.Tx) (license.Receipt, error) {
			return license.Receipt{}, resend(ctx, tx, c.ID, l)
		})
	})
}

func (s *Service) admitResend(ctx context.Context, req idempotency.Request, l license.License) error {
	if err := req.IfMatch.Check(l.Version); err != nil {
		return err
	}
	if l.Terms.Email == "" {
		return fault.New(fault.ValidationFailed, "the license has no email to send its key to")
	}
	if quota := s.limiter.Take(ctx, "key mail:"+l.ID, resendsPerLicense); !quota.Allowed {
		return fault.New(fault.RateLimited, "this license has had its %d mails for the hour", quota.Limit).After(quota.Wait)
	}
	return nil
}

func resend(ctx context.Context, tx pgx.Tx, consumerID string, l license.License) error {
	queued, err := queueKey(ctx, tx, consumerID, l.ID)
	if err != nil {
		return err
	}
	if !queued {
		return fault.New(fault.OperationPending, "the license or its consumer was changed while the request ran; send it again")
	}
	return event.Record(ctx, tx, event.Event{
		Type: event.LicenseMailQueued, ConsumerID: consumerID, SubjectID: l.ID,
		Details: event.Details{Name: l.Name, Domains: l.Domains, Reference: l.Terms.Reference, Email: l.Terms.Email},
	})
}
