package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"

	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/rig"
)

func overview(ctx context.Context, b *bench) error {
	var rigs [2]*rig.Rig
	for i, n := range []int{2_000_000, 200_000} {
		r, err := b.deploy(ctx)
		if err != nil {
			return err
		}
		rigs[i] = r
		if err := recordRequests(ctx, rigs[i], n); err != nil {
			return err
		}
	}
	for _, window := range []string{"1h", "24h"} {
		var views [2]view
		for i, r := range rigs {
			views[i] = view{Rig: r, path: "/admin?window=" + window, shows: "GET /api/route-0"}
		}
		if err := b.comparePages(ctx, "overview of "+window, 3*b.rounds, views); err != nil {
			return err
		}
	}
	return nil
}

// recordRequests puts a day of requests on ten routes through the request log's own code.
func recordRequests(ctx context.Context, r *rig.Rig, n int) error {
	db, err := postgres.Open(ctx, r.Postgres.URL("postgres"), time.Minute)
	if err != nil {
		return err
	}
	defer db.Close()
	log := requestlog.New(db)
	start := time.Now().Add(-24 * time.Hour)
	for i := 1; i <= n; i++ {
		log.Record(requestlog.Entry{
			ID: uuid.Must(uuid.NewV7()), At: start.Add(24 * time.Hour / time.Duration(n) * time.Duration(i)),
			Duration: time.Duration(scattered(i, 50_000)) * time.Microsecond, Status: http.StatusOK,
			Method: http.MethodGet, Route: fmt.Sprintf("/api/route-%d", i%10),
		})
		if i%20_000 == 0 {
			if err := log.Flush(ctx); err != nil {
				return err
			}
		}
	}
	_, err = db.Exec(ctx, "ANALYZE traffic")
	return err
}
