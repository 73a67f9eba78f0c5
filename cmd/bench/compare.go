package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"keyward/internal/testkit/rig"
)

// compare measures each load once in every round, so that a change in the machine's speed affects all
// loads alike. Every other round runs backwards, so that no load always follows the same one. For each
// load after the first, it returns the first load's rate divided by that load's, as the median over the rounds.
func (b *bench) compare(ctx context.Context, loads ...load) ([]float64, error) {
	samples := make([][]sample, len(loads))
	for round := range b.rounds + 1 {
		order := slices.All(loads)
		if round%2 == 1 {
			order = slices.Backward(loads)
		}
		for i, l := range order {
			s, err := b.wrk(ctx, l, b.length)
			if err != nil {
				return nil, err
			}
			if round > 0 { // The first round is a warm-up.
				samples[i] = append(samples[i], s)
			}
			if l.opsURL != "" {
				// Let the request log flush, so that this load's writes do not slow the next load.
				time.Sleep(400 * time.Millisecond)
			}
		}
	}
	var ratios []float64
	for i, l := range loads {
		of := samples[i]
		fmt.Printf("  %-34s %8.0f/s   p50 %8s   p99 %8s\n", l.name,
			median(len(of), func(r int) float64 { return of[r].rate }),
			median(len(of), func(r int) time.Duration { return of[r].p50 }),
			median(len(of), func(r int) time.Duration { return of[r].p99 }))
		ratios = append(ratios, median(len(of), func(r int) float64 { return samples[0][r].rate / of[r].rate }))
	}
	return ratios[1:], b.takeProfile(ctx, loads[0])
}

// checkScaling checks that a load runs nearly as fast as the same load on a tenth of the data.
func (b *bench) checkScaling(ctx context.Context, large, small load) error {
	small.name = "  at a tenth"
	ratios, err := b.compare(ctx, large, small)
	if err != nil {
		return err
	}
	b.checkTarget(fmt.Sprintf("%.2fx the rate at a tenth", ratios[0]), "at least 0.8x", ratios[0] >= 0.8)
	return nil
}

func showTimes(name string, times []time.Duration) {
	at := func(i int) time.Duration { return times[i].Round(100 * time.Microsecond) }
	fmt.Printf("  %-47s p50 %8s   p99 %8s\n", name, median(len(times), at), percentile(99, len(times), at))
}

func median[T cmp.Ordered](n int, value func(int) T) T { return percentile(50, n, value) }

func percentile[T cmp.Ordered](p, n int, value func(int) T) T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	slices.Sort(values)
	return values[n*p/100]
}

// takeProfile runs a load once more, since profiling would disturb the figures.
func (b *bench) takeProfile(ctx context.Context, l load) error {
	if b.profile == "" {
		return nil
	}
	var g errgroup.Group
	g.Go(func() error {
		_, err := b.wrk(ctx, l, 6*time.Second)
		return err
	})
	profile, err := rig.Request{Path: "/debug/pprof/profile?seconds=5"}.Send(ctx, http.DefaultClient, l.opsURL, "")
	if err := errors.Join(g.Wait(), err); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.profile, strings.ReplaceAll(l.name, " ", "-")+".prof"), profile.Body, 0o600)
}

func keyward(name string, r *rig.Rig, requests ...request) load {
	return load{name: name, url: r.Replicas[0].URL(), opsURL: r.Replicas[0].OpsURL(), requests: requests}
}

// fetch returns the body of a request that must succeed.
func fetch(ctx context.Context, url string, r request) ([]byte, error) {
	method := http.MethodGet
	if r.body != "" {
		method = http.MethodPost
	}
	a, err := rig.Request{Method: method, Path: r.path, Body: r.body}.Send(ctx, client, url, r.token)
	if err == nil && a.Status/100 != 2 {
		err = fmt.Errorf("%s answered %d: %s", r.path, a.Status, a.Body)
	}
	return a.Body, err
}

var client = rig.NewHTTPClient()

// inParallel calls do for 0 to n-1, a few at a time.
func inParallel(n int, do func(int) error) error {
	var g errgroup.Group
	g.SetLimit(16)
	for i := range n {
		g.Go(func() error { return do(i) })
	}
	return g.Wait()
}

func (b *bench) checkMemory(r *rig.Rig, limitMiB int64) error {
	peak, err := r.Replicas[0].PeakRSS()
	if err != nil {
		return err
	}
	b.checkTarget(fmt.Sprintf("%d MiB at the peak", peak>>20), fmt.Sprintf("under %d MiB", limitMiB), peak>>20 < limitMiB)
	return nil
}
