package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"keyward/internal/testkit/rig"
)

// disruption breaks one part of the deployment, and brings it back.
type disruption struct {
	name string
	// weight is how often the disruption happens in each round.
	weight int
	inject func(*chaos, context.Context) error
}

var disruptions = []disruption{
	{name: "replicas killed", weight: 4, inject: (*chaos).killReplica},
	{name: "replicas frozen", weight: 1, inject: (*chaos).freezeReplica},
	{name: "Redis flushes", weight: 1, inject: (*chaos).flushRedis},
	{name: "Redis restarts", weight: 1, inject: (*chaos).restartRedis},
	{name: "Postgres restarts", weight: 1, inject: (*chaos).restartPostgres},
	{name: "Postgres crashes", weight: 1, inject: (*chaos).crashPostgres},
}

// switchover is an extra disruption, for a rig that has a standby.
var switchover = disruption{name: "Postgres switchovers", weight: 1, inject: (*chaos).switchOver}

// chaos disrupts the deployment in rounds. Each round has every disruption, in a random order.
type chaos struct {
	rig         *rig.Rig
	short       bool
	random      *rand.Rand
	disruptions []disruption
	injected    map[string]int

	// writers are local consumers, whose creates show when replicas have recovered from a switchover.
	writers         []rig.Consumer
	slowestRecovery time.Duration
}

func newChaos(ctx context.Context, d drill, r *rig.Rig, layout rig.Layout) (*chaos, error) {
	c := &chaos{rig: r, short: d.short, random: d.random(chaosStream), disruptions: disruptions, injected: map[string]int{}}
	if layout != rig.Paired {
		return c, nil
	}
	c.disruptions = append(slices.Clone(disruptions), switchover)
	return c, c.addWriters(ctx)
}

// run injects whole rounds until stop is closed. Afterwards every part is running, or is frozen and
// about to resume. A short drill has one round.
func (c *chaos) run(ctx context.Context, stop <-chan struct{}) error {
	var round []disruption
	for _, b := range c.disruptions {
		round = append(round, slices.Repeat([]disruption{b}, b.weight)...)
	}
	for {
		c.random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		for _, b := range round {
			if !sleep(ctx, between(c.random, 200*time.Millisecond, 600*time.Millisecond)) {
				return ctx.Err()
			}
			if err := b.inject(c, ctx); err != nil {
				return err
			}
			c.injected[b.name]++
		}
		if c.short {
			return nil
		}
		// Pause between rounds. Otherwise most clients would soon be waiting for a lease to end, and few
		// creates would be in flight.
		select {
		case <-stop:
			return nil
		case <-time.After(lease + settleWindow):
		}
	}
}

// pickReplica returns a random replica to disrupt. It avoids frozen replicas, because resuming after a
// freeze is a harder test than being killed.
func (c *chaos) pickReplica() *rig.Replica {
	first := c.random.IntN(replicas)
	for i := range replicas - 1 {
		if replica := c.rig.Replicas[(first+i)%replicas]; !replica.Frozen() {
			return replica
		}
	}
	return c.rig.Replicas[(first+replicas-1)%replicas]
}

// freezeReplica leaves a replica frozen during the next disruptions. When the replica resumes, its
// leases have expired. About half the time, its writes have also been settled as failed.
func (c *chaos) freezeReplica(context.Context) error {
	return c.pickReplica().Freeze(between(c.random, lease, lease+2*settleWindow))
}

func (c *chaos) killReplica(ctx context.Context) error {
	replica := c.pickReplica()
	return c.outage(ctx, replica.Kill, func(ctx context.Context) error { return replica.Start(ctx) })
}

func (c *chaos) flushRedis(ctx context.Context) error { return c.rig.FlushRedis(ctx) }

func (c *chaos) restartRedis(ctx context.Context) error {
	return c.outage(ctx, c.rig.Redis.Stop, c.rig.Redis.Start)
}

func (c *chaos) restartPostgres(ctx context.Context) error {
	return c.outage(ctx, c.rig.Postgres.Stop, c.rig.StartPostgres)
}

func (c *chaos) crashPostgres(ctx context.Context) error {
	return c.outage(ctx, func() error { c.rig.Postgres.Crash(); return nil }, c.rig.StartPostgres)
}

func (c *chaos) outage(ctx context.Context, stop func() error, start func(context.Context) error) error {
	if err := stop(); err != nil {
		return err
	}
	sleep(ctx, between(c.random, 100*time.Millisecond, 500*time.Millisecond))
	return start(ctx)
}

// report prints the figures. It fails if recovery from a switchover took too long.
func (c *chaos) report() error {
	checks := checker{short: c.short}
	for _, b := range c.disruptions {
		printFigure(b.name, c.injected[b.name])
	}
	if c.injected[switchover.name] > 0 {
		printFigure("slowest recovery from one, in ms", int(c.slowestRecovery.Milliseconds()))
		checks.requireMeasured(c.slowestRecovery <= recoverWithin, fmt.Sprintf("every replica writes within %s of the name moving", recoverWithin))
	}
	return checks.err
}
