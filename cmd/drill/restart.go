package main

import (
	"context"
	"time"

	"keyward/internal/provider/statamicsim"
)

const shutdownDelay = 500 * time.Millisecond

func rollingRestart(ctx context.Context, s *loadTest) error {
	delay := "SHUTDOWN_DELAY=" + shutdownDelay.String()
	if err := s.Replicas[0].Restart(ctx, delay); err != nil {
		return err
	}
	for len(s.Replicas) < replicas {
		if _, err := s.AddReplica(ctx, delay); err != nil {
			return err
		}
	}
	shops, err := s.addShops(ctx, accounts)
	if err != nil {
		return err
	}
	// A create makes two calls, so it outlasts the delay and has to be drained.
	s.Provider.SetFaults(func(statamicsim.Request) statamicsim.Fault { return statamicsim.Fault{Delay: shutdownDelay} })
	b := newBalancer(s.Replicas)
	defer b.checkHealth(ctx, s.Admin)()
	if err := b.awaitAll(ctx); err != nil {
		return err
	}
	s.route = b.route

	creators := s.creators(40, shops...)
	healthy := s.healthy(ctx, creators)
	healthyCut := int(b.cutOff.Swap(0))
	healthyDrained := int(b.drained.Swap(0))
	rolling := s.measureDuring(ctx, creators, func() { err = s.restartEach(ctx, b, delay) })
	if err != nil {
		return err
	}
	s.recordExtremes(&s.worst.faulty, rolling.reads, rolling.creates)
	cut := int(b.cutOff.Load())
	drained := int(b.drained.Load())

	compare([]string{"healthy", "restarting"}, healthy, rolling)
	row("answered by a draining replica", healthyDrained, drained)
	row("cut off", healthyCut, cut)
	s.checks.require(drained > 0, "the restarts meet requests under way")
	s.checks.require(healthyCut+cut == 0, "no accepted request is cut off")
	s.checks.noFailure("no read or create fails", healthy.reads, healthy.creates, rolling.reads, rolling.creates)
	return nil
}

// restartEach restarts the replicas one by one, each after the previous one is back in service.
func (s *loadTest) restartEach(ctx context.Context, b *balancer, settings ...string) error {
	for _, replica := range s.Replicas {
		sleep(ctx, s.phaseLength()/5)
		// A restart resets the peak memory figure, so record it first.
		s.recordExtremes(&s.worst.faulty)
		if err := replica.Restart(ctx, settings...); err != nil {
			return err
		}
		if err := b.awaitAll(ctx); err != nil {
			return err
		}
	}
	return nil
}
