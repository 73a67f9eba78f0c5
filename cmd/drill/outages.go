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
func providerHangs(ctx context.Context, s *loadTest) error {
	shops, err := s.addShops(ctx, accounts)
	if err != nil {
		return err
	}
	// The baseline has only 40 clients, because it must run without a failure, and 500 would overload
	// Keyward.
	healthy := s.healthy(ctx, s.creators(40, shops...))
	s.Provider.SetFaults(hang)
	hung := s.faulty(ctx, s.creators(500, shops...))

	compare([]string{"healthy", "hanging"}, healthy, hung)
	s.checks.noFailure("no create fails in health", healthy.creates)
	s.checks.require(hung.creates.where(unavailable).count() > 0, "the hang reaches the creates")
	s.checks.noFailure("no cached read fails", healthy.reads, hung.reads)
	// Twelve times as many clients compete for the CPU, so reads are not compared with the baseline. A
	// read that waited for the provider would take a whole attempt.
	s.checks.requireMeasured(hung.reads.percentile(99) < budget.Attempt/10, "the p99 of reads is under a tenth of an attempt")
	return nil
}

func breakerOpen(ctx context.Context, s *loadTest) error {
	shops, err := s.addShops(ctx, accounts)
	if err != nil {
		return err
	}
	creators := s.creators(40, shops...)
	before := s.Provider.Calls("")
	healthy := s.healthy(ctx, creators)
	healthyCalls := s.Provider.Calls("") - before

	s.Provider.SetFaults(hang)
	s.recordExtremes(&s.worst.faulty, runFor(ctx, creators, budget.Attempt))
	state, err := s.Admin.On(s.Replicas[0]).Breaker(ctx, "statamic")
	if err != nil {
		return err
	}
	if state == "closed" {
		return errors.New("the hang did not open the provider's breaker")
	}
	before = s.Provider.Calls("")
	start := time.Now()
	open := s.faulty(ctx, creators)
	calls := s.Provider.Calls("") - before
	probes := int(time.Since(start)/breakerOpenFor) + 1
	refused := open.creates.where(unavailable)

	compare([]string{"healthy", "open"}, healthy, open)
	row("provider calls", healthyCalls, calls)
	s.checks.require(calls <= probes, fmt.Sprintf("no provider call but probes, of which %d were due at most", probes))
	s.checks.require(refused.count() > 0 && refused.count() == open.creates.count(), "every create gets a 504")
	s.checks.noFailure("no cached read fails", healthy.reads, open.reads)
	s.checks.ratio("the median 504 over the faster median read", refused.median(), min(healthy.reads.median(), open.reads.median()), 5)
	return nil
}

// oneAccountFails checks that a failing account does not affect the others. Each phase uses a new
// failing account, so that its breaker starts closed.
func oneAccountFails(ctx context.Context, s *loadTest) error {
	shops, err := s.addShops(ctx, accounts)
	if err != nil {
		return err
	}
	neighbours := shops[:3]
	others := s.creators(20, shops[3:]...)
	beside := func(neighbour rig.Consumer, fault statamicsim.Fault, e *extremes) (p phase, theirs *results) {
		s.Provider.SetFaults(func(req statamicsim.Request) statamicsim.Fault {
			if req.Token == neighbour.Account {
				return fault
			}
			return statamicsim.Fault{}
		})
		p = s.measureDuring(ctx, others, func() { theirs = runFor(ctx, s.creators(8, neighbour), s.phaseLength()*3/4) })
		s.recordExtremes(e, p.reads, p.creates, theirs)
		return p, theirs
	}
	healthy, fine := beside(neighbours[0], statamicsim.Fault{}, &s.worst.healthy)
	erring, erred := beside(neighbours[1], statamicsim.Fault{Status: http.StatusInternalServerError}, &s.worst.faulty)
	hanging, hung := beside(neighbours[2], statamicsim.Fault{Hang: true}, &s.worst.faulty)

	compare([]string{"healthy", "only 500s", "only hangs"}, healthy, erring, hanging)
	row("the one account's failures", fine.failures(), erred.failures(), hung.failures())
	s.checks.require(erred.failures() > 0 && hung.failures() > 0, "both faults reach the one account")
	s.checks.noFailure("the others see no error", healthy.reads, healthy.creates, erring.reads, erring.creates, hanging.reads, hanging.creates)
	return nil
}

// redisSilent makes Redis stop answering. The healthy phase goes through the proxy too, so that both
// phases include its overhead.
func redisSilent(ctx context.Context, s *loadTest) error {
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
	s.checks.require(proxy.Count("") > 0, "the replica used the Redis that fell silent")
	s.checks.noFailure("no read or create fails", healthy.reads, healthy.creates, silent.reads, silent.creates)
	s.checks.ratio("the median read over the healthy one", silent.reads.median(), healthy.reads.median(), 2)
	return nil
}
