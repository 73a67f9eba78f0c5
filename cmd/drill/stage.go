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

// stage is a deployment that takes the same load first in health, and then
// under a fault.
type stage struct {
	*rig.Rig
	drill
	// reader has 100 sites and writes nothing, so its list stays cached.
	reader rig.Consumer
	// route takes a request to a replica; at first, to the only one.
	route func(ctx context.Context, send request) (rig.Answer, error)
	names atomic.Int64
	judge judge
}

// staged makes a scenario of a play.
func staged(play func(context.Context, *stage) error) func(context.Context, drill) error {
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
		s := &stage{Rig: r, drill: d, judge: judge{short: d.short}}
		s.route = func(ctx context.Context, send request) (rig.Answer, error) {
			return send(ctx, r.Replicas[0])
		}
		if err := s.addReader(ctx); err != nil {
			return err
		}
		err = play(ctx, s)
		return errors.Join(err, ctx.Err(), s.judge.err)
	}
}

func (s *stage) addReader(ctx context.Context) (err error) {
	if s.reader, err = s.AddConsumer(ctx, "reader"); err != nil {
		return err
	}
	for range 100 {
		domain := s.newDomain()
		s.Provider.Add(s.reader.Account, statamicsim.Site{Name: domain, Domains: []string{domain}})
	}
	answer, err := s.read(ctx, 0)
	if err == nil {
		_, err = rig.Data[[]rig.License](answer)
	}
	return err
}

func (s *stage) newDomain() string { return fmt.Sprintf("site-%d.example.com", s.names.Add(1)) }

// addShops makes n consumers, each with an account of its own.
func (s *stage) addShops(ctx context.Context, n int) (shops []rig.Consumer, err error) {
	shops = make([]rig.Consumer, n)
	for i := range shops {
		if shops[i], err = s.AddConsumer(ctx, fmt.Sprint("shop-", s.names.Add(1))); err != nil {
			return nil, err
		}
	}
	return shops, nil
}

func (s *stage) read(ctx context.Context, _ int) (rig.Answer, error) {
	return s.route(ctx, func(ctx context.Context, replica *rig.Replica) (rig.Answer, error) {
		return s.reader.On(replica).Do(ctx, rig.Request{Path: "/api/licenses?per_page=20"})
	})
}

// readers make 250 cached reads a second.
func (s *stage) readers() crowd { return crowd{50, 200 * time.Millisecond, s.read} }

// creators each try one create a second, for a new domain and without a key.
func (s *stage) creators(clients int, shops ...rig.Consumer) crowd {
	return crowd{clients, time.Second, func(ctx context.Context, client int) (rig.Answer, error) {
		order := rig.Order{Domain: s.newDomain()}
		return s.route(ctx, func(ctx context.Context, replica *rig.Replica) (rig.Answer, error) {
			return shops[client%len(shops)].On(replica).Create(ctx, order)
		})
	}}
}

// phase is what each crowd saw over one stretch of time.
type phase struct{ reads, creates *tally }

// span is how long a phase lasts.
func (s *stage) span() time.Duration {
	if s.short {
		return 2 * time.Second
	}
	return 5 * time.Second
}

// measure runs readers beside the creators for a span.
func (s *stage) measure(ctx context.Context, creators crowd) phase {
	return s.measureDuring(ctx, creators, func() { sleep(ctx, s.span()) })
}

// measureDuring runs readers beside the creators until event returns.
func (s *stage) measureDuring(ctx context.Context, creators crowd, event func()) (p phase) {
	stop := make(chan struct{})
	var crowds sync.WaitGroup
	crowds.Go(func() { p.reads = s.readers().run(ctx, stop) })
	crowds.Go(func() { p.creates = creators.run(ctx, stop) })
	event()
	close(stop)
	crowds.Wait()
	return p
}

// alone runs one crowd for a while.
func alone(ctx context.Context, c crowd, span time.Duration) *tally {
	running, cancel := context.WithTimeout(ctx, span)
	defer cancel()
	return c.run(ctx, running.Done())
}

// watch adds the peak memory of each replica so far, and what the crowds saw, to e.
func (s *stage) watch(e *extremes, seen ...*tally) {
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
func (s *stage) healthy(ctx context.Context, creators crowd) phase {
	p := s.measure(ctx, creators)
	s.watch(&s.worst.healthy, p.reads, p.creates)
	return p
}

// faulty measures once a fault has been set.
func (s *stage) faulty(ctx context.Context, creators crowd) phase {
	p := s.measure(ctx, creators)
	s.watch(&s.worst.faulty, p.reads, p.creates)
	return p
}

func hang(statamicsim.Request) statamicsim.Fault { return statamicsim.Fault{Hang: true} }

func unavailable(s sample) bool { return s.status == http.StatusGatewayTimeout }
