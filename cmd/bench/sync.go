package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// syncAccounts takes a tenth of the default period, and the first lists, which write every site.
func syncAccounts(ctx context.Context, b *bench) error {
	const accounts, slices, period = 2000, 9, 90 * time.Second
	r, err := b.deploy(ctx)
	for i := 0; i < accounts && err == nil; i++ {
		_, _, err = account(ctx, r, strconv.Itoa(i), 500)
	}
	if err == nil {
		err = r.Replicas[0].Restart(ctx, "SYNC_EVERY="+period.String())
	}
	if err != nil {
		return err
	}
	var busiest, listed int
	for range slices {
		time.Sleep(period / slices)
		lists := r.Provider.Calls(http.MethodGet)
		busiest, listed = max(busiest, lists-listed), lists
	}
	b.judge(fmt.Sprintf("%d lists in the period", listed), "about 2000", listed > accounts*9/10 && listed < accounts*11/10)
	b.judge(fmt.Sprintf("%d in its busiest ninth", busiest), "under 400", busiest < 400)
	return b.judgeMemory(r, 256)
}
