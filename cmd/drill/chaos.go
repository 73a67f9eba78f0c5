package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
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
	{"Redis flushes", 1, (*chaos).flushRedis},
	{"Redis restarts", 1, (*chaos).restartRedis},
	{"Postgres restarts", 1, (*chaos).restartPostgres},
}

// chaos strikes in rounds, each of which has every blow in a random order.
type chaos struct {
	rig    *rig.Rig
	random *rand.Rand
	struck map[string]int
}

// run strikes until stop is closed, and leaves every part running.
func (c *chaos) run(ctx context.Context, stop <-chan struct{}) error {
	var round []blow
	for _, b := range blows {
		for range b.weight {
			round = append(round, b)
		}
	}
	for {
		c.random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		for _, b := range round {
			select {
			case <-stop:
				return nil
			case <-time.After(between(c.random, 200*time.Millisecond, 600*time.Millisecond)):
			}
			if err := b.strike(c, ctx); err != nil {
				return err
			}
			c.struck[b.name]++
		}
	}
}

func (c *chaos) killReplica(ctx context.Context) error {
	replica := c.rig.Replicas[c.random.IntN(len(c.rig.Replicas))]
	return c.outage(ctx, replica.Kill, func(ctx context.Context) error { return replica.Start(ctx) })
}

func (c *chaos) flushRedis(ctx context.Context) error { return c.rig.FlushRedis(ctx) }

func (c *chaos) restartRedis(ctx context.Context) error {
	return c.outage(ctx, c.rig.Redis.Stop, c.rig.Redis.Start)
}

func (c *chaos) restartPostgres(ctx context.Context) error {
	return c.outage(ctx, c.rig.Postgres.Stop, c.rig.Postgres.Start)
}

func (c *chaos) outage(ctx context.Context, stop func() error, start func(context.Context) error) error {
	if err := stop(); err != nil {
		return err
	}
	sleep(ctx, between(c.random, 100*time.Millisecond, 500*time.Millisecond))
	return start(ctx)
}

// report fails unless every blow was struck.
func (c *chaos) report() error {
	var missing []error
	for _, b := range blows {
		figure(b.name, c.struck[b.name])
		if c.struck[b.name] == 0 {
			missing = append(missing, fmt.Errorf("the chaos had no %s", b.name))
		}
	}
	return errors.Join(missing...)
}
