package app

import (
	"context"
	"sync"
	"time"

	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/mail"
	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/pulse"
	"keyward/internal/platform/redisconn"
	"keyward/internal/platform/relay"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/local"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tuning"
	"keyward/internal/stripe"
)

const (
	pruneEvery = time.Minute
	// stagger is the time between the starts of two jobs.
	stagger = 23 * time.Millisecond
)

// job is a bounded pass that every replica repeats.
type job struct {
	name  string
	every time.Duration
	pass  func(context.Context) error
}

func (a *App) jobs() []job {
	return []job{
		{"reconcile", a.cfg.ReconcileEvery, a.journal.Reconcile},
		{"watch postgres", postgres.WatchEvery, a.db.Watch},
		{"watch the standby", postgres.WatchEvery, a.db.WatchStandby},
		{"outdate caches after a commit in doubt", postgres.WatchEvery, a.outdateCachesAfterDoubt},
		{"write the pulse", pulse.Every, a.pulse.Beat},
		{"probe redis", redisconn.ProbeEvery, func(ctx context.Context) error { a.redis.Probe(ctx); return nil }},
		{"relay outdated redis keys", relay.DeliverEvery, a.relay.Deliver},
		{"share breakers", breaker.GossipEvery, func(ctx context.Context) error { a.breakers.Gossip(ctx); return nil }},
		{"obey breaker holds", breaker.ObeyEvery, a.breakers.Obey},
		{"read accounts' settings", tuning.PollEvery, a.tuning.Poll},
		{"sync accounts", time.Second, func(ctx context.Context) error { // repeated only after a failure
			if a.cfg.SyncEvery == 0 {
				return nil
			}
			return drift.NewSyncer(a.db, a.account, a.cache, a.log, a.cfg.SyncEvery, a.cfg.Budget().Lock()).Run(ctx)
		}},
		{"report breakers", breaker.ObeyEvery, a.breakers.Report},
		{"recheck tokens", a.cfg.Waits.Recheck, a.auth.Recheck},
		{"record requests", requestlog.FlushEvery, a.requests.Flush},
		{"number events", event.NumberEvery, a.events.Number},
		{"deliver webhooks", webhook.PollEvery, a.sender.Poll},
		{"renew webhook leases", webhook.RenewEvery, a.sender.RenewLeases},
		{"retry kept Stripe events", stripe.RetryEvery, a.stripe.Retry},
		{"mark expired licenses", local.MarkExpiredEvery, func(ctx context.Context) error { return local.MarkExpired(ctx, a.db) }},
		{"notice expiries", local.NoticeEvery, a.registry.Notice},
		{"queue reminders", mail.RemindEvery, a.mail.Remind},
		{"deliver mail", mail.DeliverEvery, a.mail.Deliver},
		{"add up tallies", local.AddUpEvery, a.tallies.AddUp},
		{"prune sessions", pruneEvery, a.sessions.Prune},
		{"prune trial starts", pruneEvery, a.registry.PruneTrials},
		{"prune events", pruneEvery, func(ctx context.Context) error {
			if a.cfg.EventsFor == 0 {
				return nil
			}
			return a.events.Prune(ctx, time.Now().Add(-a.cfg.EventsFor))
		}},
		{"prune webhook attempts and held deliveries", pruneEvery, a.webhooks.Prune},
		{"prune mail", pruneEvery, a.mail.Prune},
		{"prune idempotency keys", pruneEvery, a.keys.Prune},
		{"prune operations", pruneEvery, func(ctx context.Context) error {
			// The cache patches a stale list with the writes since, so they must outlast it.
			return a.journal.Prune(ctx, time.Now().Add(-max(operation.Retention, a.cfg.CacheTTL+a.cfg.CacheStaleFor)))
		}},
		{"prune requests", pruneEvery, func(ctx context.Context) error {
			return a.requests.Prune(ctx, time.Now().Add(-a.cfg.RequestLogFor))
		}},
	}
}

// outdateCachesAfterDoubt covers a commit that ended after its request had failed. That request
// announced its change too early, and replicas may have cached the old rows again since.
func (a *App) outdateCachesAfterDoubt(ctx context.Context) error {
	ended, err := a.db.AwaitDoubtfulCommits(ctx)
	if ended {
		a.redis.ReplaceAll(ctx)
	}
	return err
}

func (a *App) startJobs(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for i, j := range a.jobs() {
		running.Go(func() {
			// The jobs start one after another, so that they do not all need a connection at once.
			select {
			case <-time.After(time.Duration(i) * stagger):
				a.repeat(ctx, j)
			case <-ctx.Done():
			}
		})
	}
	running.Go(func() { a.journal.Work(ctx) })
	return func() {
		cancel()
		running.Wait()
		if err := a.sender.Drain(context.WithoutCancel(ctx)); err != nil {
			a.log.Warn("some webhook deliveries may be sent again", "error", err)
		}
		a.journal.Wait()
	}
}

// repeat logs when a job starts to fail and when it recovers, not each failure.
func (a *App) repeat(ctx context.Context, j job) {
	ticker := time.NewTicker(j.every)
	defer ticker.Stop()
	for failing := false; ; {
		err := j.pass(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			a.log.Error("background job is failing", "job", j.name, "error", err)
		case err == nil && failing:
			a.log.Info("background job recovered", "job", j.name)
		}
		failing = err != nil
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
