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
	// lease is the length of an operation's lease under shortSettings.
	lease = 4 * time.Second
	// recoveryTimeout is how long the deployment gets to recover, and the journal to settle. It is many
	// times longer than a lease plus a settle window.
	recoveryTimeout = time.Minute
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

// atMostOnceOn returns a scenario that runs atMostOnce on the given market and layout.
func atMostOnceOn(m market, layout rig.Layout) func(context.Context, drill) error {
	return func(ctx context.Context, d drill) error { return atMostOnce(ctx, d, m, layout) }
}

// atMostOnce buys licenses through a faulty provider while every part of the
// deployment crashes, and then compares the provider's records with the
// journal and with what clients were told.
func atMostOnce(ctx context.Context, d drill, m market, layout rig.Layout) (err error) {
	r, err := rig.StartWith(ctx, layout, d.binary, d.dir, shortSettings...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	b, err := setUpBuyers(ctx, r, m, d.accounts())
	if err != nil {
		return err
	}
	injector := newFaultInjector(d)
	m.server(r.Provider).SetFaults(injector.nextFault)
	c, err := newChaos(ctx, d, r, layout)
	if err != nil {
		return err
	}
	orders := m.orders(d)
	if err := buyUnderChaos(ctx, b, c, orders); err != nil {
		return err
	}

	journal, err := settledJournal(ctx, r.Admin.On(r.Replicas[0]))
	if err != nil {
		return err
	}
	records := purchaseRecords{journal: journal, orders: len(orders), confirmed: b.answers()}
	r.Provider.Close()
	for _, consumer := range b.consumers {
		records.sold = append(records.sold, m.sold(r.Provider, consumer.Account)...)
	}

	fmt.Println()
	printFigure("creates", len(orders))
	printFigure("retries by clients", int(b.retries.Load()))
	printFigure("creates cut off by a kill", int(b.cutOff.Load()))
	if b.cutOff.Load() == 0 {
		err = errors.New("no kill interrupted a create")
	}
	return errors.Join(err, injector.report(), c.report(), records.report())
}

// setUpBuyers adds the other replicas, and a consumer for each account.
func setUpBuyers(ctx context.Context, r *rig.Rig, m market, accounts int) (*buyers, error) {
	for len(r.Replicas) < replicas {
		if _, err := r.AddReplica(ctx); err != nil {
			return nil, err
		}
	}
	b := &buyers{replicas: r.Replicas, confirmed: map[string]string{}}
	for i := range accounts {
		consumer, err := m.addConsumer(ctx, r, fmt.Sprintf("shop-%d", i))
		if err != nil {
			return nil, err
		}
		b.consumers = append(b.consumers, consumer)
	}
	return b, nil
}

// buyUnderChaos keeps disrupting the deployment until the last order is placed. It returns when every
// client has its answer, or when any client has timed out.
func buyUnderChaos(ctx context.Context, b *buyers, c *chaos, orders []order) error {
	defer showProgress(ctx, b, len(orders))()
	buying, giveUp := context.WithCancel(ctx)
	defer giveUp()
	placed := make(chan struct{})
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		wait := startClients(buying, orders, orderInterval, func(o order) {
			waiting, cancel := context.WithTimeout(buying, 2*recoveryTimeout)
			defer cancel()
			b.buy(waiting, o)
			if waiting.Err() != nil {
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
		start := time.Now()
		for more := true; more; {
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

// settledJournal returns the whole journal, once no operation is pending or recoveryTimeout has
// passed.
func settledJournal(ctx context.Context, admin rig.Client) ([]rig.Operation, error) {
	waiting, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()
	for sleep(waiting, retryPause) {
		if pending, err := admin.Journal(waiting, "pending"); err == nil && len(pending) == 0 {
			break
		}
	}
	reading, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()
	return admin.Journal(reading, "")
}
