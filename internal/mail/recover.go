package mail

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/ratelimit"
)

// maxWaitingRecoveries bounds what strangers can add to a consumer's queue.
const maxWaitingRecoveries = 1000

var (
	recoveriesPerAddress = ratelimit.Rule{Limit: 5, Period: 24 * time.Hour}
	recoveriesPerClient  = ratelimit.Rule{Limit: 30, Period: time.Hour}
)

// errNoRecovery is the same for a consumer without mail and for one that does not exist, because anyone may ask.
var errNoRecovery = fault.New(fault.MailOff, "this vendor does not send keys by mail; ask the vendor for yours")

// RecoveryRequest asks for the keys of an e-mail address.
type RecoveryRequest struct {
	ConsumerID, Email string
	// Client names the caller's network address. It is empty for the vendor's own back end, which asks for many customers.
	Client string
}

// Recover queues a mail with the keys of an address. It does not look whether there are any, so neither its
// result nor its duration tells. The sender drops the mail if there are none.
func (s *Service) Recover(ctx context.Context, r RecoveryRequest) error {
	faults := fault.Fields{}
	consumerID, err := field.Name(license.ConsumerID(r.ConsumerID))
	faults.Check("consumer", err)
	address, err := field.Email(r.Email)
	faults.Check("email", err)
	if err := faults.Err(); err != nil {
		return err
	}
	if !s.HasServer() {
		return errNoRecovery
	}
	if r.Client != "" {
		if quota := s.limiter.Take(ctx, "recoveries by:"+r.Client, recoveriesPerClient); !quota.Allowed {
			return fault.New(fault.RateLimited, "too many requests for keys have come from your network; try again later").After(quota.Wait)
		}
	}
	ctx = postgres.ForTenant(ctx, "recoveries of "+consumerID)
	if err := s.checkRoom(ctx, consumerID); err != nil {
		return err
	}
	bucket := fmt.Sprintf("recoveries of:%x", sha256.Sum256([]byte(consumerID+" "+field.Fold(address))))
	if quota := s.limiter.Take(ctx, bucket, recoveriesPerAddress); !quota.Allowed {
		return fault.New(fault.RateLimited, "the keys of this address have been asked for %d times within a day; look in its spam folder, or try again later",
			quota.Limit).After(quota.Wait)
	}
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO mails (consumer_id, kind, recipient) VALUES ($1, 'recovery', $2)`, consumerID, address)
		return err
	})
}

// checkRoom fails unless the consumer sends mail, and its queue can take another recovery.
func (s *Service) checkRoom(ctx context.Context, consumerID string) error {
	var on bool
	var waiting int
	err := s.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM consumers c WHERE id = $1 AND `+sendsMail+`),
		(SELECT count(*) FROM mails WHERE consumer_id = $1 AND kind = 'recovery' AND state = 'waiting')`, consumerID).Scan(&on, &waiting)
	switch {
	case err != nil:
		return err
	case !on:
		return errNoRecovery
	case waiting >= maxWaitingRecoveries:
		return fault.New(fault.RateLimited, "too many of this vendor's mails are waiting; try again later").After(time.Minute)
	}
	return nil
}
