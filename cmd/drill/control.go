package main

import (
	"context"
	"errors"
	"net/http"

	"keyward/internal/testkit/rig"
)

// controlOn returns a scenario that runs control on the given market.
func controlOn(m market) func(context.Context, drill) error {
	return func(ctx context.Context, d drill) error { return control(ctx, d, m) }
}

// control sends the same orders straight to the same faulty provider, and crashes nothing. It must buy
// some license twice, or else the faults are too mild to prove anything about Keyward.
func control(ctx context.Context, d drill, m market) error {
	provider := rig.StartProvider()
	defer provider.Close()
	injector := newFaultInjector(d)
	m.server(provider).SetFaults(injector.nextFault)
	client := rig.NewHTTPClient()
	client.Timeout = attemptTimeout

	names := make([]string, d.accounts())
	senders := make([]sendOrder, d.accounts())
	for i := range names {
		names[i], senders[i] = m.direct(provider, i)
	}

	orders := m.orders(d)
	wait := startClients(ctx, orders, orderInterval/20, func(o order) {
		for {
			answer, _ := senders[o.account](ctx, client, o)
			if answer.Status == http.StatusCreated || !sleep(ctx, retryPause) {
				return
			}
		}
	})
	wait()
	provider.Close()

	var sold []purchase
	for _, account := range names {
		sold = append(sold, m.sold(provider, account)...)
	}
	printFigure("creates", len(orders))
	err := errors.Join(ctx.Err(), injector.report())
	twice := len(duplicates(sold))
	printFigure("licenses bought", len(sold))
	printFigure("bought twice", twice)
	if twice == 0 {
		return errors.Join(err, errors.New("the control bought nothing twice, so the faults prove nothing"))
	}
	return err
}
