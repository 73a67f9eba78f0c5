package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/slots"
)

const (
	// endpointWait is how long a delivery that was taken ahead waits for its turn.
	endpointWait = time.Second
	// tenant is the one share of the database that all deliveries use. If each used
	// its consumer's, three consumers' backlogs would take every connection.
	tenant = "webhooks"
)

// pauses lie between the attempts, and add up to about three days.
var pauses = [event.MaxAttempts - 1]time.Duration{
	3 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 12 * time.Hour, 12 * time.Hour, 16 * time.Hour, 16 * time.Hour,
}

// Sender delivers queued events, at least once each and in no fixed order.
type Sender struct {
	river.WorkerDefaults[event.Delivery]
	store     *Store
	trail     event.Trail
	transport *http.Transport
	lanes     *lanes
	endpoints *slots.Keyed
	queue     *river.Client[pgx.Tx]
}

// NewSender returns a sender that may also reach the given private networks.
func NewSender(store *Store, allow []netip.Prefix, log *slog.Logger) (*Sender, error) {
	s := &Sender{
		store: store, trail: event.NewTrail(store.db), transport: newTransport(allow),
		lanes: newLanes(), endpoints: slots.New(perEndpoint, maxAhead),
	}
	all := river.NewWorkers()
	river.AddWorker(all, s)
	var err error
	s.queue, err = river.NewClient(newDriver(store.db, s.lanes), &river.Config{
		Workers: all, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		Logger: slog.New(warnings{log.Handler()}),
		// Polling needs no connection of its own, and works through any pooler.
		PollOnly: true, FetchPollInterval: busyPoll, FetchCooldown: busyPoll / 2,
		JobTimeout: 2 * timeout, RescueStuckJobsAfter: 4 * timeout,
		// A reindex would meet the statement timeout, and leave a broken index.
		ReindexerSchedule: river.NeverSchedule(),
	})
	return s, err
}

// warnings keeps River's running commentary out of the log.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// Run delivers until ctx ends. Deliveries that it then cuts short are tried again.
func (s *Sender) Run(ctx context.Context) error {
	defer s.transport.CloseIdleConnections()
	if err := s.queue.Start(ctx); err != nil {
		return err
	}
	<-s.queue.Stopped()
	return nil
}

// NextRetry implements river.Worker.
func (*Sender) NextRetry(job *river.Job[event.Delivery]) time.Time {
	return time.Now().Add(jitter(pauses[min(max(job.Attempt, 1), len(pauses))-1]))
}

func jitter(d time.Duration) time.Duration { return d*9/10 + rand.N(d/5) } //nolint:gosec // no secret

// errLater puts a delivery back in the queue, and uses up no attempt.
var errLater = river.JobSnooze(0)

// Work implements river.Worker.
func (s *Sender) Work(ctx context.Context, job *river.Job[event.Delivery]) error {
	t := try{job: job.ID, attempt: job.Attempt}
	defer s.lanes.release(t)
	r := s.lanes.route(t)
	ctx = postgres.ForTenant(ctx, tenant)

	e, err := s.trail.Get(ctx, job.Args.EventID)
	if errors.Is(err, event.ErrNotFound) {
		return river.JobCancel(err) // it has been pruned
	} else if err != nil {
		return err
	}
	a, err := s.attempt(ctx, r, e)
	if a != nil {
		a.Number = job.Attempt
		// A lost record is no reason to deliver twice.
		_ = s.store.record(context.WithoutCancel(ctx), r.webhookID, *a)
	}
	return err
}

// attempt sends an event when its URL's turn comes, and obeys the answer before the
// turn passes on. It returns no Attempt if nothing was sent.
func (s *Sender) attempt(ctx context.Context, r route, e event.Event) (*Attempt, error) {
	waiting, cancel := context.WithTimeout(ctx, endpointWait)
	defer cancel()
	leave, ok := s.endpoints.Take(waiting, r.url)
	if !ok {
		return nil, errLater
	}
	defer leave()

	to, err := s.store.endpoint(ctx, r.webhookID)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		s.lanes.observe(r.url, true, 0) // dropping a delivery is quick
		return nil, nil
	case err != nil:
		return nil, err
	case to.paused:
		return nil, errLater
	}

	start := time.Now()
	got, failure := send(ctx, s.transport, to, e)
	a := &Attempt{ID: field.NewID("att_"), EventID: e.ID, EventType: e.Type, Status: got.status, Duration: time.Since(start)}
	s.lanes.observe(r.url, got.status != 0, a.Duration)
	if failure != nil {
		a.Error = strings.ToValidUTF8(fmt.Sprintf("%.200s", failure), "?")
	}
	switch {
	case got.status == http.StatusGone:
		_, err = s.store.Switch(ctx, r.consumerID, r.webhookID, false)
	case got.retryAfter > 0:
		err = s.store.pause(ctx, r.webhookID, got.retryAfter)
	}
	return a, errors.Join(failure, err)
}
