package main

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/rig"
)

// control places the same orders with the same faulty provider directly, and
// crashes nothing. If that buys nothing twice, the faults prove nothing.
func control(ctx context.Context, d drill) error {
	provider := rig.StartProvider()
	defer provider.Close()
	dealer := newDealer(d)
	provider.SetFaults(dealer.deal)
	client := rig.NewHTTPClient()
	client.Timeout = attemptTimeout

	orders := d.orders()
	wait := place(ctx, orders, orderInterval/20, func(o order) {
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
	figure("creates", len(orders))
	err := errors.Join(ctx.Err(), dealer.report())
	twice := len(duplicates(sites))
	figure("sites bought", len(sites))
	figure("bought twice", twice)
	if twice == 0 {
		return errors.Join(err, errors.New("the control bought nothing twice, so the faults prove nothing"))
	}
	return err
}
