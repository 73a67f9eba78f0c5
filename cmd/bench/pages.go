package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"keyward/internal/testkit/rig"
)

// vendor is a consumer with many licenses.
type vendor struct {
	*rig.Rig
	id string
}

// vendorPages times the dashboard for a vendor, and for one with a tenth of its licenses.
func vendorPages(ctx context.Context, b *bench, vendors [2]vendor) (err error) {
	var sessions [2]http.Header
	for i, v := range vendors {
		if sessions[i], err = signIn(ctx, v.Rig); err != nil {
			return err
		}
	}
	for _, page := range []string{"/home", "/licenses", fmt.Sprintf("/licenses/lic_%026d", 777)} {
		n := 10 * b.rounds
		var times [2][]time.Duration
		for range n {
			for i, v := range vendors {
				start := time.Now()
				a, err := rig.Request{Path: "/admin/consumers/" + v.id + page, Header: sessions[i]}.Send(ctx, client, v.Replicas[0].URL(), "")
				if err != nil {
					return err
				} else if a.Status != http.StatusOK {
					return fmt.Errorf("the page %s answered %d", page, a.Status)
				}
				times[i] = append(times[i], time.Since(start))
			}
		}
		showTimes(fmt.Sprintf("the page %.14s", page), times[0])
		ratio := median(n, func(i int) float64 { return float64(times[0][i]) / float64(times[1][i]) })
		b.judge(fmt.Sprintf("%.2fx the time at a tenth", ratio), "at most 1.25x", ratio <= 1.25)
	}
	return nil
}
