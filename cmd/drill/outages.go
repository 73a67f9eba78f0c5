package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/faultproxy"
	"keyward/internal/testkit/rig"
)

// providerHangs starts the hang with the breakers closed, so that the figures
// include the time that they take to open.
func providerHangs(ctx context.Context, s *stage) error {
	shops, err := s.addShops(ctx, accounts)
	if err != nil {
		return err
	}
	// The baseline is a load that Keyward takes without a failure, which 500 clients are not.
	healthy := s.healthy(ctx, s.creators(40, shops...))
	s.Provider.SetFaults(hang)
	hung := s.faulty(ctx, s.creators(500, shops...))

	compare([]string{"healthy", "hanging"}, healthy, hung)
	s.judge.noFailure("no create fails in health", healthy.creates)
	s.judge.count(hung.creates.where(unavailable).count() > 0, "the hang reaches the creates")
	s.judge.noFailure("no cached read fails", healthy.reads, hung.reads)
	// Twelve times the clients take their share of the cores. A read that waited for the provider would take a whole attempt.
	s.judge.gauge(hung.reads.percentile(99) < budget.Attempt/10, "the p99 of reads is under a tenth of an attempt")
	return nil
}

func breakerOpen(ctx context.Context, s *stage) error {
	shops, err := s.addShops(ctx, accounts)
	if err != nil {
		return err
	}
	creators := s.creators(40, shops...)
	before := s.Provider.Calls("")
	healthy := s.healthy(ctx, creators)
	healthyCalls := s.Provider.Calls("") - before

	s.Provider.SetFaults(hang)
	s.watch(&s.worst.faulty, alone(ctx, creators, budget.Attempt))
	switch state, err := s.Admin.On(s.Replicas[0]).Breaker(ctx, "statamic"); {
	case err != nil:
		return err
	case state == "closed":
		return errors.New("the hang did not open the provider's breaker")
	}
	before, start := s.Provider.Calls(""), time.Now()
	open := s.faulty(ctx, creators)
	calls := s.Provider.Calls("") - before
	probes := int(time.Since(start)/breakerOpenFor) + 1
	refused := open.creates.where(unavailable)

	compare([]string{"healthy", "open"}, healthy, open)
	row("provider calls", healthyCalls, calls)
	s.judge.count(calls <= probes, fmt.Sprintf("no provider call but probes, of which %d were due at most", probes))
	s.judge.count(refused.count() > 0 && refused.count() == open.creates.count(), "every create gets a 504")
	s.judge.noFailure("no cached read fails", healthy.reads, open.reads)
	s.judge.ratio("the median 504 over the faster median read", refused.median(), min(healthy.reads.median(), open.reads.median()), 5)
	return nil
}

// oneAccountFails has a new neighbour for each phase, whose breaker is still closed.
func oneAccountFails(ctx context.Context, s *stage) error {
	shops, err := s.addShops(ctx, accounts)
	if err != nil {
		return err
	}
	neighbours, others := shops[:3], s.creators(20, shops[3:]...)
	beside := func(neighbour rig.Consumer, fault statamicsim.Fault, e *extremes) (p phase, theirs *tally) {
		s.Provider.SetFaults(func(req statamicsim.Request) statamicsim.Fault {
			if req.Token == neighbour.Account {
				return fault
			}
			return statamicsim.Fault{}
		})
		p = s.measureDuring(ctx, others, func() { theirs = alone(ctx, s.creators(8, neighbour), s.span()*3/4) })
		s.watch(e, p.reads, p.creates, theirs)
		return p, theirs
	}
	healthy, fine := beside(neighbours[0], statamicsim.Fault{}, &s.worst.healthy)
	erring, erred := beside(neighbours[1], statamicsim.Fault{Status: http.StatusInternalServerError}, &s.worst.faulty)
	hanging, hung := beside(neighbours[2], statamicsim.Fault{Hang: true}, &s.worst.faulty)

	compare([]string{"healthy", "only 500s", "only hangs"}, healthy, erring, hanging)
	row("the one account's failures", fine.failures(), erred.failures(), hung.failures())
	s.judge.count(erred.failures() > 0 && hung.failures() > 0, "both faults reach the one account")
	s.judge.noFailure("the others see no error", healthy.reads, healthy.creates, erring.reads, erring.creates, hanging.reads, hanging.creates)
	return nil
}

// redisSilent goes through the proxy in health too, so that both phases pay for it.
func redisSilent(ctx context.Context, s *stage) error {
	proxy, err := faultproxy.Start(s.Redis.Addr())
	if err != nil {
		return err
	}
	defer proxy.Close()
	if err := s.Replicas[0].Restart(ctx, "REDIS_URL=redis://"+proxy.Addr()); err != nil {
		return err
	}
	shops, err := s.addShops(ctx, accounts)
	if err != nil {
		return err
	}
	creators := s.creators(20, shops...)
	healthy := s.healthy(ctx, creators)
	proxy.Silence()
	silent := s.faulty(ctx, creators)

	compare([]string{"healthy", "silent"}, healthy, silent)
	s.judge.count(proxy.Count("") > 0, "the replica used the Redis that fell silent")
	s.judge.noFailure("no read or create fails", healthy.reads, healthy.creates, silent.reads, silent.creates)
	s.judge.ratio("the median read over the healthy one", silent.reads.median(), healthy.reads.median(), 2)
	return nil
}
