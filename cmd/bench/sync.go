package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// syncAccounts measures a hard case: the period is a tenth of the default, and each sync is the
// account's first, which stores every site.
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
	var busiest, listed int
	for range slices {
		time.Sleep(period / slices)
		lists := r.Provider.Calls(http.MethodGet)
		busiest = max(busiest, lists-listed)
		listed = lists
	}
	b.checkTarget(fmt.Sprintf("%d lists in the period", listed), "about 2000", listed > accounts*9/10 && listed < accounts*11/10)
	b.checkTarget(fmt.Sprintf("%d in its busiest ninth", busiest), "under 400", busiest < 400)
	return b.checkMemory(r, 256)
}
