package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"keyward/internal/testkit/rig"
)

// blow breaks one part of the deployment, and brings it back.
type blow struct {
	name string
	// weight is how often it is struck in each round.
	weight int
	strike func(*chaos, context.Context) error
}

var blows = []blow{
	{"replicas killed", 4, (*chaos).killReplica},
	{"replicas frozen", 1, (*chaos).freezeReplica},
	{"Redis flushes", 1, (*chaos).flushRedis},
	{"Redis restarts", 1, (*chaos).restartRedis},
	{"Postgres restarts", 1, (*chaos).restartPostgres},
	{"Postgres crashes", 1, (*chaos).crashPostgres},
}

// switchover is a further blow, for a rig that has a standby.
var switchover = blow{"Postgres switchovers", 1, (*chaos).switchOver}

// chaos strikes in rounds, each of which has every blow in a random order.
type chaos struct {
	rig    *rig.Rig
	short  bool
	random *rand.Rand
	blows  []blow
	struck map[string]int

	// witnesses show when a switchover is over.
	witnesses       []rig.Consumer
	slowestRecovery time.Duration
}

func newChaos(ctx context.Context, d drill, r *rig.Rig, layout rig.Layout) (*chaos, error) {
	c := &chaos{rig: r, short: d.short, random: d.random(chaosStream), blows: blows, struck: map[string]int{}}
	if layout != rig.Paired {
		return c, nil
	}
	c.blows = append(slices.Clone(blows), switchover)
	return c, c.addWitnesses(ctx)
}

// run strikes whole rounds until stop is closed, and leaves every part running or
// about to wake. A short drill has one round.
func (c *chaos) run(ctx context.Context, stop <-chan struct{}) error {
	var round []blow
	for _, b := range c.blows {
		round = append(round, slices.Repeat([]blow{b}, b.weight)...)
	}
	for {
		c.random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		for _, b := range round {
			if !sleep(ctx, between(c.random, 200*time.Millisecond, 600*time.Millisecond)) {
				return ctx.Err()
			}
			if err := b.strike(c, ctx); err != nil {
				return err
			}
			c.struck[b.name]++
		}
		if c.short {
			return nil
		}
		// Without a lull, most clients would soon be waiting out a lease, and few creates in flight.
		select {
		case <-stop:
			return nil
		case <-time.After(lease + settleWindow):
		}
	}
}

// victim is never a frozen replica, which has the harder test of waking ahead of it.
func (c *chaos) victim() *rig.Replica {
	first := c.random.IntN(replicas)
	for i := range replicas - 1 {
		if replica := c.rig.Replicas[(first+i)%replicas]; !replica.Frozen() {
			return replica
		}
	}
	return c.rig.Replicas[(first+replicas-1)%replicas]
}

// freezeReplica leaves it frozen through the next blows. It wakes without its leases,
// and about half the time after its writes have been settled as absent.
func (c *chaos) freezeReplica(context.Context) error {
	return c.victim().Freeze(between(c.random, lease, lease+2*settleWindow))
}

func (c *chaos) killReplica(ctx context.Context) error {
	replica := c.victim()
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

// report fails if a switchover took too long to get over.
func (c *chaos) report() error {
	j := judge{short: c.short}
	for _, b := range c.blows {
		figure(b.name, c.struck[b.name])
	}
	if c.struck[switchover.name] > 0 {
		figure("slowest recovery from one, in ms", int(c.slowestRecovery.Milliseconds()))
		j.gauge(c.slowestRecovery <= recoverWithin, fmt.Sprintf("every replica writes within %s of the name moving", recoverWithin))
	}
	return j.err
}
