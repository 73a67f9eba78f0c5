// Package app wires Keyward together, once, for the binary and for tests.
package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5"

	"keyward/internal/app/config"
	"keyward/internal/cache"
	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/idempotency/keystore"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/mail"
	"keyward/internal/observe/metrics"
	"keyward/internal/observe/requestlog"
	"keyward/internal/observe/tracing"
	"keyward/internal/platform/memo"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/pulse"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/platform/redisconn"
	"keyward/internal/platform/relay"
	"keyward/internal/provider/breaker"
	"keyward/internal/provider/drift"
	"keyward/internal/provider/local"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tags"
	"keyward/internal/provider/tuning"
	"keyward/internal/stripe"
	"keyward/internal/web/dashboard"
	"keyward/internal/web/httpapi"
	"keyward/internal/web/session"
)

// App is one replica.
type App struct {
	cfg config.Config
	log *slog.Logger

	metrics   *metrics.Metrics
	traces    *tracing.Traces
	db        *postgres.DB
	redis     *redisconn.Client
	pulse     *pulse.Pulse
	relay     relay.Relay
	consumers *consumer.Service
	auth      *auth.Authenticator
	outside   map[string]outside
	drivers   memo.Cache[license.Driver]
	breakers  *breaker.Coordinator
	cache     *cache.Cache
	tags      *tags.Store
	tuning    *tuning.Store
	journal   *operation.Journal
	registry  local.Registry
	keys      *keystore.Store
	events    event.Trail
	webhooks  *webhook.Store
	sender    *webhook.Sender
	stripe    *stripe.Service
	mail      *mail.Service
	requests  *requestlog.Log
	sessions  session.Store
	tallies   local.Tallies
	api       *httpapi.Server
}

// New returns a replica that is ready to Run. It needs Postgres or its standby,
// with a current schema, but not Redis.
func New(ctx context.Context, cfg config.Config, log *slog.Logger, tracers ...pgx.QueryTracer) (*App, error) {
	traces, err := tracing.Start(ctx, log)
	if err != nil {
		return nil, err
	}
	a := &App{cfg: cfg, log: log, metrics: metrics.New(), traces: traces}
	if err := a.connect(ctx, append(tracers, traces.Statements()...)); err != nil {
		traces.Close()
		return nil, err
	}
	budget := cfg.Budget()
	limiter := ratelimit.New(a.redis)
	a.auth = auth.New(consumer.NewGrants(a.db), a.redis, limiter, auth.Settings{
		Failures: cfg.PublicRate, RecheckEvery: cfg.Waits.Recheck, Prefetch: markersOf,
	})
	a.consumers = consumer.NewService(a.db, cfg.Keys, OutsideProviders(), a.auth)
	a.guardProviders(limiter)
	a.cache = cache.New(a.redis, operation.NewHistory(a.db), cache.Settings{
		TTL:      func(account string) time.Duration { return a.tuning.For(account).CacheTTL },
		StaleFor: cfg.CacheStaleFor, StaleWait: cfg.CacheStaleWait, PeerWait: budget.Call(), FirstWait: budget.Attempt,
	})
	a.tags = tags.NewStore(a.db, a.redis, max(cfg.CacheTTL, time.Minute))
	a.journal = operation.NewJournal(a.db, a.cache, a.tags, a.account, log, operation.Settings{
		Budget: budget, SettleWindow: cfg.SettleWindow, ReconcileEvery: cfg.ReconcileEvery, Identify: a.identify,
	})
	a.keys = keystore.New(a.db, a.journal)
	a.events = event.NewTrail(a.db)
	a.webhooks = webhook.NewStore(a.db, cfg.Keys)
	a.mail = mail.NewService(a.db, cfg.SMTP, limiter, log)
	a.requests = requestlog.New(a.db)
	a.registry = local.NewRegistry(a.db, cfg.TrialRate)
	a.stripe = stripe.NewService(a.db, cfg.Keys, a.consumers, a.licenses)
	signer := certificate.NewSigner(a.db, cfg.Keys)
	// A replica must also start while only the standby answers.
	if err := signer.StoreEncryptionSample(ctx); err != nil {
		log.Warn("the sample that commands check ENCRYPTION_KEYS against could not be stored", "error", err)
	}
	a.api = httpapi.New(httpapi.Deps{
		Log: log, Auth: a.auth, Consumers: a.consumers, Licenses: a.licenses, Journal: a.journal, Requests: a.requests,
		Licensees: license.LicenseeService{Registry: a.registry}, Signer: signer, Stripe: a.stripe,
		Events: a.events, Webhooks: a.webhooks, Mail: a.mail, Limiter: limiter, PublicRate: cfg.PublicRate,
		Breakers: a.breakers, Tuning: a.tuning, Reports: drift.NewReports(a.db, cfg.SyncEvery), Metrics: a.metrics, Tracer: traces.Tracer(),
		Health: a.health, Standby: a.standbyHealth, Deadline: budget.Request(), TrustedProxies: cfg.TrustedProxies,
	})
	a.sessions = session.NewStore(a.db, a.redis)
	a.tallies = local.NewTallies(a.db)
	pages := dashboard.Deps{
		Host: a.api, Stripe: a.stripe, Keys: cfg.Keys, Consumers: a.consumers, Providers: OutsideProviders().Names(), Licenses: a.licenses,
		Journal: a.journal, Breakers: a.breakers, Requests: a.requests, Events: a.events, Webhooks: a.webhooks, Mail: a.mail, Health: a.health,
		Sessions: a.sessions, Licensees: a.api.Licensees, Signer: signer, Tallies: a.tallies, Reports: a.api.Reports, Tuning: a.tuning,
	}
	a.api.Router.Mount("/admin", dashboard.New(pages))
	a.api.Router.Mount("/portal", dashboard.Portal(pages))
	a.metrics.Watch(metrics.Parts{DB: a.db, Redis: a.redis, Breakers: a.breakers, Journal: a.journal, Requests: a.requests})
	a.sender = webhook.NewSender(a.webhooks, webhook.Allow{Admins: cfg.WebhookAllow, Own: cfg.WebhookAllowOwn})
	// The replica must know of any hold on a provider before it serves its first request.
	err = errors.Join(a.breakers.Obey(ctx), a.tuning.Poll(ctx))
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *App) connect(ctx context.Context, tracers []pgx.QueryTracer) (err error) {
	cfg := a.cfg
	lasting := context.WithoutCancel(ctx)
	a.db, err = postgres.Open(lasting, cfg.DatabaseURL, cfg.Waits.Postgres, tracers...)
	if err != nil {
		return err
	}
	a.redis, err = redisconn.Open(cfg.RedisURL, cfg.RedisMode == "sentinel", cfg.Waits.Redis, a.log)
	if err != nil {
		a.db.Close()
		return err
	}
	a.relay = relay.New(a.db, a.redis)
	a.redis.SetRelay(a.relay.Add)
	a.pulse = pulse.New(a.db, a.redis, cfg.StandbyMaxLag)
	if cfg.StandbyURL != "" {
		err = a.db.AddStandby(lasting, cfg.StandbyURL, a.pulse.Fit, tracers...)
		// If the primary is silent, find out now, so that the steps below go straight to the standby.
		_ = a.db.Watch(ctx)
	}
	warnings, _ := a.db.Warnings(ctx) // CheckSchema reports a database that cannot be used
	for _, warning := range warnings {
		a.log.Warn(warning)
	}
	if err = cmp.Or(err, postgres.CheckSchema(ctx, a.db)); err != nil {
		_ = a.redis.Close()
		a.db.Close()
	}
	return err
}

func (a *App) close() {
	for _, p := range a.outside {
		p.guard.Close()
	}
	a.cache.Close()
	_ = a.redis.Close()
	a.db.Close()
	a.traces.Close()
}

// Router returns the API's routes.
func (a *App) Router() chi.Router { return a.api.Router }
