package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"keyward/internal/testkit/rig"
)

const (
	// nameLag is how long the database's name still points at the old primary after it has become a
	// standby. That is long enough for replicas to connect to it.
	nameLag = time.Second
	// recoverWithin is the promised recovery time, counted from the moment that the name moves.
	recoverWithin = 10 * time.Second
	// Together, the writers' concurrent creates use every connection in a replica's pool.
	writerCount = 4
	writesEach  = 4
)

func (c *chaos) addWriters(ctx context.Context) error {
	for i := range writerCount {
		writer, err := c.rig.AddLocalConsumer(ctx, fmt.Sprint("writer-", i))
		if err != nil {
			return err
		}
		c.writers = append(c.writers, writer)
	}
	return nil
}

// switchOver returns once every replica that is not frozen can write again.
func (c *chaos) switchOver(ctx context.Context) error {
	if err := c.rig.SwitchOver(ctx); err != nil {
		return err
	}
	sleep(ctx, nameLag)
	c.rig.MoveName()
	moved := time.Now()
	ctx, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()
	for {
		err := c.writeEverywhere(ctx)
		if err == nil {
			break
		}
		if !sleep(ctx, retryPause) {
			return fmt.Errorf("no recovery within %s of a switchover: %w", recoveryTimeout, err)
		}
	}
	c.slowestRecovery = max(c.slowestRecovery, time.Since(moved))
	return nil
}

// writeEverywhere sends a burst of local creates to each replica that is not frozen. It fails if any
// create fails.
func (c *chaos) writeEverywhere(ctx context.Context) error {
	var writes errgroup.Group
	for _, replica := range c.rig.Replicas {
		if replica.Frozen() {
			continue
		}
		for i := range writerCount * writesEach {
			writes.Go(func() error {
				answer, err := c.writers[i%writerCount].On(replica).Create(ctx, rig.Order{Domain: "example.com"})
				if err != nil {
					return err
				}
				_, err = rig.Data[rig.License](answer)
				return err
			})
		}
	}
	return writes.Wait()
}
