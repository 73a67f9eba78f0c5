package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"keyward/internal/observe/requestlog"
	"keyward/internal/platform/postgres"
	"keyward/internal/testkit/rig"
)

func overview(ctx context.Context, b *bench) error {
	var rigs [2]*rig.Rig
	var sessions [2]http.Header
	sizes := []int{2_000_000, 200_000}
	for i, n := range sizes {
		var err error
		if rigs[i], err = b.deploy(ctx); err == nil {
			err = recordRequests(ctx, rigs[i], n)
		}
		if err == nil {
			sessions[i], err = signIn(ctx, rigs[i])
		}
		if err != nil {
			return err
		}
	}
	for _, window := range []string{"1h", "24h"} {
		n := 6 * b.rounds
		var times [2][]time.Duration
		for range n {
			for i, r := range rigs {
				start := time.Now()
				a, err := rig.Request{Path: "/admin?window=" + window, Header: sessions[i]}.Send(ctx, client, r.Replicas[0].URL(), "")
				if err != nil {
					return err
				} else if !strings.Contains(string(a.Body), "GET /api/route-0") {
					return fmt.Errorf("the overview answered %d without the traffic", a.Status)
				}
				times[i] = append(times[i], time.Since(start))
			}
		}
		for i, size := range sizes {
			showTimes(fmt.Sprintf("overview of %s, %d requests", window, size), times[i])
		}
		ratio := median(n, func(i int) float64 { return float64(times[0][i]) / float64(times[1][i]) })
		b.judge(fmt.Sprintf("%.2fx the time at a tenth", ratio), "at most 1.25x", ratio <= 1.25)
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
	log, start := requestlog.New(db), time.Now().Add(-24*time.Hour)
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

// signIn returns the header of an admin's session.
func signIn(ctx context.Context, r *rig.Rig) (http.Header, error) {
	once := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	a, err := rig.Request{
		Method: http.MethodPost, Path: "/admin/login", Body: url.Values{"token": {r.Admin.Token}}.Encode(),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	}.Send(ctx, once, r.Replicas[0].URL(), "")
	cookie, _, _ := strings.Cut(a.Header.Get("Set-Cookie"), ";")
	return http.Header{"Cookie": {cookie}}, err
}
