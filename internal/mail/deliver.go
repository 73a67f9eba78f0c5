package mail

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"keyward/internal/platform/postgres"
	"keyward/internal/platform/smtp"
)

const (
	// DeliverEvery is how often each replica calls Deliver.
	DeliverEvery = time.Second
	// maxConnections is how many mails a replica sends at once. Some mail services allow an account no more.
	maxConnections = 3
)

// retryDelays lie between the attempts. The last is repeated.
var retryDelays = []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute}

// Deliver sends the mail that is due, at least once each, and returns when none is left.
func (s *Service) Deliver(ctx context.Context) error {
	if !s.HasServer() {
		return nil
	}
	ctx = postgres.ForTenant(ctx, "mail")
	var sending errgroup.Group
	sending.SetLimit(maxConnections)
	for {
		c, err := s.claimNext(ctx)
		if errors.Is(err, pgx.ErrNoRows) {
			return sending.Wait()
		}
		if err != nil {
			return errors.Join(err, sending.Wait())
		}
		sending.Go(func() error { return s.deliver(ctx, c) })
	}
}

// deliver makes one attempt at a mail, and stores the outcome even if the replica is stopping.
func (s *Service) deliver(ctx context.Context, c claim) error {
	detached := context.WithoutCancel(ctx)
	l, err := s.compose(detached, c)
	obstacle, blocked := errors.AsType[obstacleError](err)
	switch {
	case errors.Is(err, errNotNeeded):
		return s.drop(detached, c)
	case errors.Is(err, errHeld):
		return s.release(detached, c)
	case blocked:
		return s.settle(detached, c, outcome{state: Failed, recipient: c.recipient, reason: obstacle.Error()})
	case err != nil:
		return err // The mail falls due again when its lease ends.
	case c.overdue:
		return s.giveUp(detached, c)
	}

	err = s.server.Send(ctx, l.Message)
	switch {
	case err == nil:
		return s.settle(detached, c, outcome{state: Sent, recipient: l.To})
	case ctx.Err() != nil:
		return s.release(detached, c)
	case errors.Is(err, smtp.ErrBadRecipient):
		return s.settle(detached, c, outcome{state: Failed, recipient: l.To, reason: l.explain(err)})
	}
	if c.attempt == 1 {
		s.log.Warn("a mail could not be sent, and will be tried again", "consumer_id", c.consumerID, "kind", c.kind, "error", l.explain(err))
	}
	delay := retryDelays[min(c.attempt, len(retryDelays))-1]
	return s.settle(detached, c, outcome{state: Waiting, recipient: l.To, reason: l.explain(err), serverFault: true, delay: delay})
}

// explain returns an error as text that may be stored and logged. A server that refuses a mail may quote it.
func (l letter) explain(err error) string {
	text := err.Error()
	for _, key := range l.keys {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return strings.ToValidUTF8(strings.ReplaceAll(fmt.Sprintf("%.300s", text), "\x00", ""), "?")
}
