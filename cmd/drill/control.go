package main

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/rig"
)

// control sends the same orders straight to the same faulty provider, and crashes nothing. It must buy
// some site twice, or else the faults are too mild to prove anything about Keyward.
func control(ctx context.Context, d drill) error {
	provider := rig.StartProvider()
	defer provider.Close()
	injector := newFaultInjector(d)
	provider.SetFaults(injector.nextFault)
	client := rig.NewHTTPClient()
	client.Timeout = attemptTimeout

	orders := d.orders()
	wait := startClients(ctx, orders, orderInterval/20, func(o order) {
		create := rig.Request{Method: http.MethodPost, Path: "/sites", Body: o.Body()}
		for {
			answer, _ := create.Send(ctx, client, provider.URL(), strconv.Itoa(o.account))
			if answer.Status == http.StatusCreated || !sleep(ctx, retryPause) {
				return
			}
		}
	})
	wait()
	provider.Close()

	var sites []statamicsim.Site
	for account := range d.accounts() {
		sites = append(sites, provider.Sites(strconv.Itoa(account))...)
	}
	printFigure("creates", len(orders))
	err := errors.Join(ctx.Err(), injector.report())
	twice := len(duplicates(sites))
	printFigure("sites bought", len(sites))
	printFigure("bought twice", twice)
	if twice == 0 {
		return errors.Join(err, errors.New("the control bought nothing twice, so the faults prove nothing"))
	}
	return err
}
