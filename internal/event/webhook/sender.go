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

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"keyward/internal/event"
	"keyward/internal/field"
	"keyward/internal/platform/slots"
)

const (
	workers = 200
	// An endpoint that is slow or dead must not occupy the workers that the others
	// need, so each URL gets a few deliveries at once, and a short queue.
	perEndpoint, endpointQueue = 4, 12
	endpointWait               = time.Second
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
	endpoints *slots.Keyed
	queue     *river.Client[pgx.Tx]
}

// NewSender returns a sender that may also reach the given private networks.
func NewSender(store *Store, allow []netip.Prefix, log *slog.Logger) (*Sender, error) {
	s := &Sender{
		store: store, trail: event.NewTrail(store.db), transport: newTransport(allow), endpoints: slots.New(perEndpoint, endpointQueue),
	}
	all := river.NewWorkers()
	river.AddWorker(all, s)
	var err error
	s.queue, err = river.NewClient(riverpgxv5.New(store.db.Unshared()), &river.Config{
		Workers: all, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		Logger: slog.New(warnings{log.Handler()}),
		// Polling needs no connection of its own, and works through any pooler.
		PollOnly: true, FetchPollInterval: 500 * time.Millisecond,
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

// Work implements river.Worker.
func (s *Sender) Work(ctx context.Context, job *river.Job[event.Delivery]) error {
	url, key, err := s.endpoint(ctx, job.Args.WebhookID)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil // the webhook was deleted, or its consumer locked out
	} else if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, endpointWait)
	defer cancel()
	leave, ok := s.endpoints.Take(waiting, url)
	if !ok {
		return snooze(job)
	}
	defer leave()

	e, err := s.trail.Get(ctx, job.Args.EventID)
	if err != nil {
		return err
	}
	start := time.Now()
	status, failure := send(ctx, s.transport, url, key, e)
	a := Attempt{ID: field.NewID("att_"), EventID: e.ID, EventType: e.Type, Number: job.Attempt, Status: status, Duration: time.Since(start)}
	if failure != nil {
		a.Error = strings.ToValidUTF8(fmt.Sprintf("%.200s", failure), "?")
	}
	// A lost record is no reason to deliver twice.
	_ = s.store.record(context.WithoutCancel(ctx), job.Args.WebhookID, a)
	return failure
}

// snooze uses up no attempt. It backs off, or a dead endpoint's backlog would
// circle through the queue ahead of everyone else's deliveries.
func snooze(job *river.Job[event.Delivery]) error {
	var metadata struct {
		Snoozes int `json:"snoozes"`
	}
	_ = json.Unmarshal(job.Metadata, &metadata)
	return river.JobSnooze(jitter(time.Second << min(metadata.Snoozes/2, 10)))
}

func (s *Sender) endpoint(ctx context.Context, id string) (url string, key []byte, err error) {
	err = s.store.db.QueryRow(ctx, `
		SELECT url, secret FROM webhooks w JOIN consumers c ON c.id = consumer_id WHERE w.id = $1 AND active`, id).Scan(&url, &key)
	if err == nil {
		key, err = s.store.keys.Open(id, key)
	}
	return url, key, err
}
