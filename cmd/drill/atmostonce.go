package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"keyward/internal/testkit/rig"
)

const (
	replicas      = 3
	orderInterval = 25 * time.Millisecond
	// lease is what shortSettings make it.
	lease = 4 * time.Second
	// patience is how long the deployment gets to recover, and the journal to settle.
	// It is many times a lease and a settle window.
	patience = time.Minute
)

var shortSettings = []string{
	"PROVIDER_CONNECT_TIMEOUT=" + attemptTimeout.String(),
	"PROVIDER_TIMEOUT=" + attemptTimeout.String(),
	"PROVIDER_MAX_WAIT=50ms",
	"SETTLE_WINDOW=" + settleWindow.String(),
	"RECONCILE_EVERY=250ms",
	"BREAKER_OPEN_FOR=500ms",
	"PROVIDER_RATE=0",
}

// atMostOnceOn makes a scenario of atMostOnce.
func atMostOnceOn(layout rig.Layout) func(context.Context, drill) error {
	return func(ctx context.Context, d drill) error { return atMostOnce(ctx, d, layout) }
}

// atMostOnce buys licenses through a faulty provider while every part of the
// deployment crashes, and then compares the books.
func atMostOnce(ctx context.Context, d drill, layout rig.Layout) (err error) {
	r, err := rig.StartWith(ctx, layout, d.binary, d.dir, shortSettings...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	b, err := staff(ctx, r, d.accounts())
	if err != nil {
		return err
	}
	dealer := newDealer(d)
	r.Provider.SetFaults(dealer.deal)
	c, err := newChaos(ctx, d, r, layout)
	if err != nil {
		return err
	}
	orders := d.orders()
	if err := buyUnderChaos(ctx, b, c, orders); err != nil {
		return err
	}

	books := books{orders: len(orders), confirmed: b.answers()}
	if books.journal, err = settledJournal(ctx, r.Admin.On(r.Replicas[0])); err != nil {
		return err
	}
	r.Provider.Close()
	for _, consumer := range b.consumers {
		books.sites = append(books.sites, r.Provider.Sites(consumer.Account)...)
	}

	fmt.Println()
	figure("creates", len(orders))
	figure("retries by clients", int(b.retries.Load()))
	figure("creates cut off by a kill", int(b.cutOff.Load()))
	if b.cutOff.Load() == 0 {
		err = errors.New("no kill interrupted a create")
	}
	return errors.Join(err, dealer.report(), c.report(), books.report())
}

// staff adds the other replicas, and a consumer for each account.
func staff(ctx context.Context, r *rig.Rig, accounts int) (*buyers, error) {
	for len(r.Replicas) < replicas {
		if _, err := r.AddReplica(ctx); err != nil {
			return nil, err
		}
	}
	b := &buyers{replicas: r.Replicas, confirmed: map[string]string{}}
	for i := range accounts {
		consumer, err := r.AddConsumer(ctx, fmt.Sprintf("shop-%d", i))
		if err != nil {
			return nil, err
		}
		b.consumers = append(b.consumers, consumer)
	}
	return b, nil
}

// buyUnderChaos keeps the chaos up until the last order is placed, and returns
// when every client has its answer, or one has run out of patience.
func buyUnderChaos(ctx context.Context, b *buyers, c *chaos, orders []order) error {
	defer showProgress(ctx, b, len(orders))()
	buying, giveUp := context.WithCancel(ctx)
	defer giveUp()
	placed, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		wait := place(buying, orders, orderInterval, func(o order) {
			waiting, cancel := context.WithTimeout(buying, 2*patience)
			defer cancel()
			if b.buy(waiting, o); waiting.Err() != nil {
				giveUp()
			}
		})
		close(placed)
		wait()
	}()
	err := c.run(ctx, placed)
	if err != nil {
		giveUp()
	}
	<-ended
	return errors.Join(err, ctx.Err())
}

func showProgress(ctx context.Context, b *buyers, total int) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for start, more := time.Now(), true; more; {
			more = sleep(ctx, 5*time.Second)
			fmt.Printf("  %3.0f s  %5d of %d answered, %d retries\n",
				time.Since(start).Seconds(), len(b.answers()), total, b.retries.Load())
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// settledJournal returns the whole journal, once nothing in it is pending or
// patience has run out.
func settledJournal(ctx context.Context, admin rig.Client) ([]rig.Operation, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for sleep(waiting, retryPause) {
		if pending, err := admin.Journal(waiting, "pending"); err == nil && len(pending) == 0 {
			break
		}
	}
	reading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return admin.Journal(reading, "")
}
