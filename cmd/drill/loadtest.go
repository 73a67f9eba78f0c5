package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"keyward/internal/provider/policy"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/rig"
)

// budget is short, so that a hang ends within a phase. Its request deadline is 6.8 s.
var budget = policy.Budget{Connect: time.Second, Attempt: time.Second, Attempts: 2, MaxWait: 100 * time.Millisecond}

const breakerOpenFor = time.Second

// request can be sent to any replica.
type request func(context.Context, *rig.Replica) (rig.Answer, error)

// loadTest is a deployment that takes the same load first in health, and then
// under a fault.
type loadTest struct {
	*rig.Rig
	drill
	// reader has 100 sites and writes nothing, so its list stays cached.
	reader rig.Consumer
	// route sends a request to a replica. By default it uses the first replica.
	route  func(ctx context.Context, send request) (rig.Answer, error)
	names  atomic.Int64
	checks checker
}

// loadScenario returns a scenario that starts a loadTest and runs scenarioBody on it.
func loadScenario(scenarioBody func(context.Context, *loadTest) error) func(context.Context, drill) error {
	return func(ctx context.Context, d drill) (err error) {
		r, err := rig.Start(ctx, d.binary, d.dir,
			"PROVIDER_CONNECT_TIMEOUT="+budget.Connect.String(),
			"PROVIDER_TIMEOUT="+budget.Attempt.String(),
			fmt.Sprint("PROVIDER_ATTEMPTS=", budget.Attempts),
			"PROVIDER_MAX_WAIT="+budget.MaxWait.String(),
			"BREAKER_OPEN_FOR="+breakerOpenFor.String(),
		)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.Close()) }()
		s := &loadTest{Rig: r, drill: d, checks: checker{short: d.short}}
		s.route = func(ctx context.Context, send request) (rig.Answer, error) {
			return send(ctx, r.Replicas[0])
		}
		if err := s.addReader(ctx); err != nil {
			return err
		}
		err = scenarioBody(ctx, s)
		return errors.Join(err, ctx.Err(), s.checks.err)
	}
}

func (s *loadTest) addReader(ctx context.Context) error {
	reader, err := s.AddConsumer(ctx, "reader")
	if err != nil {
		return err
	}
	s.reader = reader
	for range 100 {
		domain := s.newDomain()
		s.Provider.Add(s.reader.Account, statamicsim.Site{Name: domain, Domains: []string{domain}})
	}
	answer, err := s.read(ctx, 0)
	if err != nil {
		return err
	}
	_, err = rig.Data[[]rig.License](answer)
	return err
}

func (s *loadTest) newDomain() string { return fmt.Sprintf("site-%d.example.com", s.names.Add(1)) }

// addShops makes n consumers, each with an account of its own.
func (s *loadTest) addShops(ctx context.Context, n int) ([]rig.Consumer, error) {
	shops := make([]rig.Consumer, n)
	for i := range shops {
		shop, err := s.AddConsumer(ctx, fmt.Sprint("shop-", s.names.Add(1)))
		if err != nil {
			return nil, err
		}
		shops[i] = shop
	}
	return shops, nil
}

func (s *loadTest) read(ctx context.Context, _ int) (rig.Answer, error) {
	return s.route(ctx, func(ctx context.Context, replica *rig.Replica) (rig.Answer, error) {
		return s.reader.On(replica).Do(ctx, rig.Request{Path: "/api/licenses?per_page=20"})
	})
}

// readers make 250 cached reads a second.
func (s *loadTest) readers() clientGroup {
	return clientGroup{clients: 50, period: 200 * time.Millisecond, send: s.read}
}

// creators each try one create a second, for a new domain and without a key.
func (s *loadTest) creators(clients int, shops ...rig.Consumer) clientGroup {
	return clientGroup{clients: clients, period: time.Second, send: func(ctx context.Context, client int) (rig.Answer, error) {
		order := rig.Order{Domain: s.newDomain()}
		return s.route(ctx, func(ctx context.Context, replica *rig.Replica) (rig.Answer, error) {
			return shops[client%len(shops)].On(replica).Create(ctx, order)
		})
	}}
}

// phase holds the results of the readers and the creators over one stretch of time.
type phase struct{ reads, creates *results }

// phaseLength is how long a phase lasts.
func (s *loadTest) phaseLength() time.Duration {
	if s.short {
		return 2 * time.Second
	}
	return 5 * time.Second
}

// measure runs readers beside the creators for the length of a phase.
func (s *loadTest) measure(ctx context.Context, creators clientGroup) phase {
	return s.measureDuring(ctx, creators, func() { sleep(ctx, s.phaseLength()) })
}

// measureDuring runs readers beside the creators until event returns.
func (s *loadTest) measureDuring(ctx context.Context, creators clientGroup, event func()) (p phase) {
	stop := make(chan struct{})
	var groups sync.WaitGroup
	groups.Go(func() { p.reads = s.readers().run(ctx, stop) })
	groups.Go(func() { p.creates = creators.run(ctx, stop) })
	event()
	close(stop)
	groups.Wait()
	return p
}

// runFor runs one group of clients, without readers, for the given time.
func runFor(ctx context.Context, c clientGroup, length time.Duration) *results {
	running, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	return c.run(ctx, running.Done())
}

// recordExtremes adds the given results, and each replica's peak memory so far, to e.
func (s *loadTest) recordExtremes(e *extremes, seen ...*results) {
	for _, t := range seen {
		e.slowest = max(e.slowest, t.percentile(100))
		e.unanswered += t.where(sample.unanswered).count()
	}
	for _, replica := range s.Replicas {
		if rss, err := replica.PeakRSS(); err == nil {
			e.peakRSS = max(e.peakRSS, rss)
		}
	}
}

// healthy measures before any fault.
func (s *loadTest) healthy(ctx context.Context, creators clientGroup) phase {
	p := s.measure(ctx, creators)
	s.recordExtremes(&s.worst.healthy, p.reads, p.creates)
	return p
}

// faulty measures once a fault has been set.
func (s *loadTest) faulty(ctx context.Context, creators clientGroup) phase {
	p := s.measure(ctx, creators)
	s.recordExtremes(&s.worst.faulty, p.reads, p.creates)
	return p
}

func hang(statamicsim.Request) statamicsim.Fault { return statamicsim.Fault{Hang: true} }

func unavailable(s sample) bool { return s.status == http.StatusGatewayTimeout }
