package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"keyward/internal/platform/cork"
)

// arrivalTimeout is how long a request may take to arrive, its body included.
const arrivalTimeout = 10 * time.Second

// Run serves until ctx ends. Then it finishes the requests that it has
// accepted, writes out what it has buffered, and releases everything.
func (a *App) Run(ctx context.Context, apiListener, opsListener net.Listener) error {
	defer a.close()
	api := a.server(a.api.Router)
	ops := a.server(a.opsRoutes())
	ops.WriteTimeout = 0 // a profile takes as long as was asked
	defer ops.Close()
	broke := make(chan error, 2)
	go func() { broke <- api.Serve(cork.Listener(apiListener)) }()
	go func() { broke <- ops.Serve(opsListener) }()

	// Jobs run on through the drain: requests still need their tokens rechecked.
	detached := context.WithoutCancel(ctx)
	stopJobs := a.startJobs(detached)
	a.log.Info("serving", "api", apiListener.Addr().String(), "ops", opsListener.Addr().String())

	var err error
	select {
	case <-ctx.Done():
	case err = <-broke:
	}
	err = errors.Join(err, a.drain(detached, api, apiListener))
	stopJobs()
	if lost := errors.Join(a.requests.Flush(detached), a.breakers.Report(detached)); lost != nil {
		a.log.Warn("the last requests or breaker events were not recorded", "error", lost)
	}
	a.log.Info("stopped")
	return err
}

func (a *App) server(h http.Handler) *http.Server {
	return &http.Server{
		ConnContext:       cork.ConnContext,
		Handler:           h,
		ReadHeaderTimeout: min(a.cfg.Budget().Drain()/2, arrivalTimeout), // An idle client must not outlast the drain.
		ReadTimeout:       arrivalTimeout,
		WriteTimeout:      a.cfg.Budget().Drain(),
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
}

// drain gives load balancers time to look away before it stops listening.
func (a *App) drain(ctx context.Context, api *http.Server, listener net.Listener) error {
	a.log.Info("draining")
	a.api.Drain()
	time.Sleep(a.cfg.ShutdownDelay)
	// Shutdown drops a connection whose first request it has not read yet, so
	// the last ones to be accepted get a moment to send theirs.
	_ = listener.Close()
	time.Sleep(min(a.cfg.ShutdownDelay, 200*time.Millisecond))

	ctx, cancel := context.WithTimeout(ctx, a.cfg.Budget().Drain())
	defer cancel()
	if err := api.Shutdown(ctx); errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(fmt.Errorf("drain: %w", err), api.Close())
	}
	return nil
}

func (a *App) opsRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", a.metrics.Handler())
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}
