package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"keyward/internal/testkit/rig"
)

// capped checks that no account exceeds its cap under chaos. It deletes nothing, so an account that
// ever had too many sites still has them at the end.
func capped(ctx context.Context, d drill) (err error) {
	const limit = 20
	d.creates = 2 * limit * accounts
	r, err := rig.Start(ctx, d.binary, d.dir, shortSettings...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	b, err := setUpBuyers(ctx, r, statamicMarket{}, accounts)
	if err != nil {
		return err
	}
	admin := r.Admin.On(r.Replicas[0])
	for _, c := range b.consumers {
		if _, err := admin.Do(ctx, rig.Request{Method: http.MethodPatch, Path: "/api/consumers/" + c.ID, Body: fmt.Sprintf(`{"max_licenses": %d}`, limit)}); err != nil {
			return err
		}
	}
	r.Provider.SetFaults(newFaultInjector(d).nextFault)
	c, err := newChaos(ctx, d, r, rig.Direct)
	if err != nil {
		return err
	}
	// The figures are printed even if the run fails, since they help to explain the failure.
	err = buyUnderChaos(ctx, b, c, d.orders())
	if err == nil {
		_, err = settledJournal(ctx, admin)
	}
	r.Provider.Close()

	var all, most int
	for _, c := range b.consumers {
		sites := len(r.Provider.Sites(c.Account))
		all += sites
		most = max(most, sites)
	}
	printFigure("creates", d.creates)
	printFigure("licenses that the caps allow", limit*accounts)
	printFigure("sites bought", all)
	var checks checker
	checks.require(len(b.answers()) == d.creates, "every client has a license or a refusal")
	checks.require(most <= limit, fmt.Sprintf("no account has a site too many (the fullest has %d of %d)", most, limit))
	return errors.Join(err, checks.err)
}
