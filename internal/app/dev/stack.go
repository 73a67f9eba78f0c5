// Package dev prepares what `keyward dev` serves from: private servers, a mailbox,
// simulators of Statamic, Keygen and Stripe, and four consumers, all kept in one directory.
package dev

import (
	"context"
	"errors"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"keyward/internal/app/config"
	"keyward/internal/app/devstack"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/smtp/mailbox"
	"keyward/internal/provider/statamicsim"
)

// Stack is everything that a server needs, running and seeded.
type Stack struct {
	// Config points at the stack's servers.
	Config config.Config

	dir             string
	simulated, demo bool
	sim             *statamicsim.Simulator
	mailbox         *mailbox.Mailbox
	inProcessRedis  bool
	env             envFile
	outage          outage
	simulatesKeygen bool
	keygenOutage    outage
	stops           []func() error
}

// Start brings up the stack that is kept in dir, or a new one, for an API that
// will be served at apiURL. The caller stops it.
func Start(ctx context.Context, dir, apiURL string, settings Settings) (*Stack, error) {
	s := &Stack{Config: settings.Config, dir: dir, simulated: settings.Simulate, simulatesKeygen: settings.SimulateKeygen, demo: settings.Demo}
	if err := s.start(ctx, apiURL); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Stop stops everything that Start started, in reverse order.
func (s *Stack) Stop() (err error) {
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	s.stops = nil
	return err
}

func (s *Stack) start(ctx context.Context, apiURL string) error {
	unlock, err := devstack.Lock(s.dir)
	if err != nil {
		return err
	}
	s.stops = append(s.stops, func() error { unlock(); return nil })

	keys, err := loadOrCreateKey(filepath.Join(s.dir, "encryption.key"))
	if err != nil {
		return err
	}
	s.Config.Keys = keys
	if err := s.startStores(ctx); err != nil {
		return err
	}
	if s.simulated {
		if err := s.startSimulator(); err != nil {
			return err
		}
	}
	saved, err := readEnvFile(s.envPath())
	if err != nil {
		return err
	}
	s.env = saved
	s.env.url = apiURL
	if err := s.startMailbox(); err != nil {
		return err
	}
	if s.simulatesKeygen {
		if err := s.startKeygen(); err != nil {
			return err
		}
	}
	if err := s.seed(ctx); err != nil {
		return err
	}
	if err := s.startShop(); err != nil {
		return err
	}
	if s.simulated {
		s.env.simulatorURL = strings.TrimSuffix(s.Config.StatamicURL.String(), "/")
		s.inBackground(ctx, func(ctx context.Context) { s.outage.callDuringOutages(ctx, s.env.url, s.env.simulatorToken) })
	}
	if s.simulatesKeygen {
		s.inBackground(ctx, func(ctx context.Context) { s.keygenOutage.callDuringOutages(ctx, s.env.url, s.env.keygenToken) })
	}
	if s.demo {
		s.inBackground(ctx, s.generateTraffic)
	}
	return s.env.write(s.envPath())
}

func (s *Stack) inBackground(ctx context.Context, run func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	s.stops = append(s.stops, func() error { cancel(); running.Wait(); return nil })
}

func (s *Stack) startStores(ctx context.Context) error {
	pg, err := devstack.StartPostgres(ctx, s.dir)
	if err != nil {
		return err
	}
	s.stops = append(s.stops, pg.Stop)
	s.Config.DatabaseURL = pg.URL("postgres")

	redis, err := devstack.StartAnyRedis(ctx, s.dir)
	if err != nil {
		return err
	}
	s.stops = append(s.stops, redis.Stop)
	s.Config.RedisURL = redis.URL()
	s.inProcessRedis = redis.InProcess()
	return postgres.MigrateUp(ctx, s.Config.DatabaseURL)
}

func (s *Stack) startSimulator() error {
	sim, err := statamicsim.Open(filepath.Join(s.dir, "statamic.json"))
	if err != nil {
		return err
	}
	simulatorURL, err := s.serve(s.outage.control(sim.Server, "", func() string { return meddle(sim) }))
	s.stops = append(s.stops, func() error { sim.Close(); return nil })
	if err != nil {
		return err
	}
	s.sim = sim
	return s.Config.StatamicURL.UnmarshalBinary([]byte(simulatorURL + "/"))
}

// serve runs a handler on a free loopback port until the stack stops, and returns its URL.
func (s *Stack) serve(handler http.Handler) (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	served := make(chan error, 1)
	go func() { served <- server.Serve(l) }()
	s.stops = append(s.stops, func() error {
		closeErr := server.Close()
		if err := <-served; !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return closeErr
	})
	return "http://" + l.Addr().String(), nil
}

func (s *Stack) envPath() string { return filepath.Join(s.dir, "dev.env") }
