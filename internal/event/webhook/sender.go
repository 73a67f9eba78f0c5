package webhook

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/platform/slots"
)

const (
	// PollEvery is how often each replica calls Poll.
	PollEvery = 100 * time.Millisecond
	// idlePollEvery is how often Poll reads the queue while no delivery ends.
	idlePollEvery = 500 * time.Millisecond
	// RenewEvery is how often each replica calls RenewLeases.
	RenewEvery = 2 * time.Second
)

// Sender delivers queued events, at least once each and in no fixed order.
type Sender struct {
	store *Store
	trail event.Trail
	// Consumers' own webhooks have a transport to themselves, so that they never
	// reuse a connection to an address that only an admin's webhook may reach.
	transport, ownTransport *http.Transport
	workers                 *workers
	// urlSlots limits the requests that each URL is sent at once.
	urlSlots *slots.Keyed
	running  sync.WaitGroup
	// nextPoll is when Poll next reads the queue. Only Poll uses it.
	nextPoll time.Time
}

// NewSender returns a sender that may also reach the given private networks.
func NewSender(store *Store, allow Allow) *Sender {
	return &Sender{
		store:        store,
		trail:        event.NewTrail(store.db),
		transport:    newTransport(allow.Admins),
		ownTransport: newTransport(allow.Own),
		workers:      newWorkers(),
		urlSlots:     slots.New(perURL, maxPrefetch),
	}
}

// Poll saves the outcomes of the deliveries that have ended, claims deliveries
// that are due, and starts to send them. They run in the background until they
// end or ctx does. Only one Poll may run at a time.
func (s *Sender) Poll(ctx context.Context) error {
	saved, err := s.saveOutcomes(ctx)
	if err != nil {
		return err
	}
	if saved > 0 {
		s.nextPoll = time.Time{} // Workers have become free.
	}
	started := time.Now()
	if started.Before(s.nextPoll) {
		return nil
	}
	claims, err := s.claim(ctx)
	if err != nil {
		return err
	}
	s.nextPoll = started.Add(idlePollEvery - PollEvery/2) // Half a tick early, so that the tick is not missed.
	for _, c := range claims {
		s.running.Go(func() { s.workers.finish(s.deliver(ctx, c)) })
	}
	return nil
}

// claim leases as many due deliveries as their fair shares of the workers allow.
func (s *Sender) claim(ctx context.Context) ([]claim, error) {
	var claims []claim
	err := inQueueTx(ctx, s.store.db, func(tx pgx.Tx) error {
		webhooks, err := findDue(ctx, tx)
		if err != nil {
			return err
		}
		claims, err = claimDue(ctx, tx, webhooks, s.workers.allocate(webhooks))
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, c := range claims {
		s.workers.occupy(c)
	}
	return claims, nil
}

// saveOutcomes returns how many outcomes it saved. If Postgres fails, the outcomes
// are kept for the next call, so that a short outage does not repeat a delivery.
func (s *Sender) saveOutcomes(ctx context.Context) (int, error) {
	outcomes := s.workers.unsavedOutcomes()
	if len(outcomes) == 0 {
		return 0, nil
	}
	err := inQueueTx(ctx, s.store.db, func(tx pgx.Tx) error { return saveOutcomes(ctx, tx, outcomes) })
	if err != nil {
		return 0, err
	}
	s.workers.release(outcomes)
	return len(outcomes), nil
}

// RenewLeases keeps other replicas from taking over this replica's deliveries.
func (s *Sender) RenewLeases(ctx context.Context) error {
	claims := s.workers.heldClaims()
	if len(claims) == 0 {
		return nil
	}
	return inQueueTx(ctx, s.store.db, func(tx pgx.Tx) error { return renewLeases(ctx, tx, claims) })
}

// Drain waits for the deliveries under way and saves their outcomes. Call it after
// the last Poll, once that Poll's context has ended. A delivery whose outcome
// cannot be saved is sent again when its lease ends.
func (s *Sender) Drain(ctx context.Context) error {
	s.running.Wait()
	s.transport.CloseIdleConnections()
	s.ownTransport.CloseIdleConnections()
	_, err := s.saveOutcomes(ctx)
	return err
}
