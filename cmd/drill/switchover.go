package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"keyward/internal/testkit/rig"
)

const (
	// nameLag is how long the name still leads to the old primary, once that is a
	// standby. It is time enough for replicas to connect there.
	nameLag = time.Second
	// recoverWithin is the promise, from the moment that the name moves.
	recoverWithin = 10 * time.Second
	// Each witness writes so often at once that together they fill a replica's pool.
	witnesses, writesEach = 4, 4
)

func (c *chaos) addWitnesses(ctx context.Context) error {
	for i := range witnesses {
		witness, err := c.rig.AddLocalConsumer(ctx, fmt.Sprint("witness-", i))
		if err != nil {
			return err
		}
		c.witnesses = append(c.witnesses, witness)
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
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for err := c.writeEverywhere(ctx); err != nil; err = c.writeEverywhere(ctx) {
		if !sleep(ctx, retryPause) {
			return fmt.Errorf("no recovery within %s of a switchover: %w", patience, err)
		}
	}
	c.slowestRecovery = max(c.slowestRecovery, time.Since(moved))
	return nil
}

// writeEverywhere fails if any of a burst of local creates does.
func (c *chaos) writeEverywhere(ctx context.Context) error {
	var writes errgroup.Group
	for _, replica := range c.rig.Replicas {
		if replica.Frozen() {
			continue
		}
		for i := range witnesses * writesEach {
			writes.Go(func() error {
				answer, err := c.witnesses[i%witnesses].On(replica).Create(ctx, rig.Order{Domain: "example.com"})
				if err == nil {
					_, err = rig.Data[rig.License](answer)
				}
				return err
			})
		}
	}
	return writes.Wait()
}
