package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// syncAccounts measures a hard case: the period is a tenth of the default, and all accounts are new.
// Their baselines are taken at once, and their later syncs must spread out.
func syncAccounts(ctx context.Context, b *bench) error {
	const (
		accounts = 2000
		slices   = 9
		period   = 90 * time.Second
	)
	r, err := b.deploy(ctx)
	if err != nil {
		return err
	}
	for i := range accounts {
		if _, _, err := account(ctx, r, strconv.Itoa(i), 500); err != nil {
			return err
		}
	}
	if err := r.Replicas[0].Restart(ctx, "SYNC_EVERY="+period.String()); err != nil {
		return err
	}
	start := time.Now()
	for r.Provider.Calls(http.MethodGet) < accounts && ctx.Err() == nil {
		if time.Since(start) > 5*period {
			return errors.New("the baselines were not taken within five periods")
		}
		time.Sleep(time.Second)
	}
	fmt.Printf("  %-34s %8.0f s\n", "baselines", time.Since(start).Seconds())
	time.Sleep(period / 2) // The syncs that fell due meanwhile catch up.

	before := r.Provider.Calls(http.MethodGet)
	var busiest, listed int
	for range slices {
		time.Sleep(period / slices)
		lists := r.Provider.Calls(http.MethodGet) - before
		busiest = max(busiest, lists-listed)
		listed = lists
	}
	b.checkTarget(fmt.Sprintf("%d lists in the period", listed), "about 2000", listed > accounts*9/10 && listed < accounts*11/10)
	b.checkTarget(fmt.Sprintf("%d in its busiest ninth", busiest), "under 400", busiest < 400)
	return b.checkMemory(r, 256)
}
