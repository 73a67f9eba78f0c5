package webhook

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
)

const (
	// slotWait is how long a delivery that was claimed in advance waits for one of its URL's slots.
	slotWait = time.Second
	// tenant names the share of the connection pool that all deliveries use. If each
	// delivery used its consumer's share, three backlogs would take every connection.
	tenant = "webhooks"
)

// retryDelays lie between the attempts, and add up to about three days.
var retryDelays = [event.MaxAttempts - 1]time.Duration{
	3 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 12 * time.Hour, 12 * time.Hour, 16 * time.Hour, 16 * time.Hour,
}

// jitter changes a delay by up to 10% either way.
func jitter(d time.Duration) time.Duration { return d*9/10 + rand.N(d/5) } //nolint:gosec // no secret

// errPostponed means that nothing was sent, because the URL is busy or the webhook is paused or held.
var errPostponed = errors.New("the delivery has to wait")

// deliver makes one attempt at a delivery, and decides what becomes of the delivery.
func (s *Sender) deliver(ctx context.Context, c claim) outcome {
	err := s.sendAndRecord(postgres.ForTenant(ctx, tenant), c)
	switch {
	case err == nil:
		return outcome{claim: c, done: true}
	case errors.Is(err, errPostponed), ctx.Err() != nil:
		// Neither a wait nor this replica's shutdown uses up an attempt.
		return outcome{claim: c}
	case errors.Is(err, errStoreDown):
		// The endpoint is not to blame, so this uses up no attempt either.
		return outcome{claim: c, delay: retryDelays[0]}
	case c.attempts+1 >= event.MaxAttempts:
		return outcome{claim: c, done: true}
	default:
		return outcome{claim: c, failed: true, delay: jitter(retryDelays[c.attempts])}
	}
}

// errStoreDown means that nothing was sent, because Postgres could not be used.
var errStoreDown = errors.New("the delivery could not be read")

func markStoreDown(err error) error {
	if postgres.Unavailable(err) {
		return errStoreDown
	}
	return err
}

// sendAndRecord returns nil if the event was delivered, or no longer has to be.
func (s *Sender) sendAndRecord(ctx context.Context, c claim) error {
	e, err := s.trail.Get(ctx, c.eventID)
	if errors.Is(err, event.ErrNotFound) {
		return nil // The event has been pruned.
	}
	if err != nil {
		return markStoreDown(err)
	}
	a, err := s.attempt(ctx, c.target, e)
	if a != nil {
		a.Number = c.attempts + 1
		// A failure to record the attempt is no reason to deliver the event twice.
		_ = s.store.record(context.WithoutCancel(ctx), c.webhookID, *a)
	}
	return err
}

// attempt waits for one of the URL's slots and sends the event. It applies a 410 or
// a Retry-After before it frees the slot, so that the next delivery obeys them too.
// It returns no Attempt if nothing was sent.
func (s *Sender) attempt(ctx context.Context, t target, e event.Event) (*Attempt, error) {
	waiting, cancel := context.WithTimeout(ctx, slotWait)
	defer cancel()
	release, ok := s.urlSlots.Take(waiting, t.url)
	if !ok {
		return nil, errPostponed
	}
	defer release()

	to, err := s.store.endpoint(ctx, t.webhookID)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		// The delivery is dropped. That counts as a fast answer, so that the rest of
		// the backlog is dropped quickly too.
		s.workers.observe(t.url, true, 0)
		return nil, nil
	case err != nil:
		return nil, markStoreDown(err)
	case to.waits:
		return nil, errPostponed
	}

	transport := s.transport
	if to.own {
		transport = s.ownTransport
	}
	start := time.Now()
	got, failure := send(ctx, transport, to, e)
	a := &Attempt{ID: field.NewID("att_"), EventID: e.ID, EventType: e.Type, Status: got.status, Duration: time.Since(start)}
	s.workers.observe(t.url, got.status != 0, a.Duration)
	if errors.Is(failure, errNoPublicAddress) {
		a.Duration = 0 // The time that the lookup took could tell whether the name exists.
	}
	if failure != nil {
		a.Error = strings.ToValidUTF8(fmt.Sprintf("%.200s", failure), "?")
	}
	switch {
	case got.status == http.StatusGone:
		_, err = s.store.Switch(ctx, AsAdmin(t.consumerID), t.webhookID, false)
	case got.retryAfter > 0:
		err = s.store.pause(ctx, t.webhookID, got.retryAfter)
	}
	return a, errors.Join(failure, err)
}
