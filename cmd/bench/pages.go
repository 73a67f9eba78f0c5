package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"keyward/internal/testkit/rig"
)

// vendor is a consumer with many licenses.
type vendor struct {
	*rig.Rig
	id string
}

// vendorPages times the dashboard for a vendor, and for one with a tenth of its licenses.
func vendorPages(ctx context.Context, b *bench, vendors [2]vendor) error {
	for _, page := range []struct{ name, path string }{
		{"a vendor's home page", "/home"}, {"its list", "/licenses"}, {"a license's page", fmt.Sprintf("/licenses/lic_%026d", 777)},
	} {
		var views [2]view
		for i, v := range vendors {
			views[i] = view{Rig: v.Rig, path: "/admin/consumers/" + v.id + page.path}
		}
		if err := b.comparePages(ctx, page.name, 5*b.rounds, views); err != nil {
			return err
		}
	}
	return nil
}

// view is a page of a deployment's dashboard, and a text that it must show.
type view struct {
	*rig.Rig
	path, shows string
}

// comparePages loads two views in turn. The second has a tenth of the first's data.
func (b *bench) comparePages(ctx context.Context, name string, n int, views [2]view) error {
	var sessions [2]http.Header
	for i, v := range views {
		session, err := signIn(ctx, v.Rig)
		if err != nil {
			return err
		}
		sessions[i] = session
	}
	var times [2][]time.Duration
	for range n {
		for i, v := range views {
			start := time.Now()
			a, err := rig.Request{Path: v.path, Header: sessions[i]}.Send(ctx, client, v.Replicas[0].URL(), "")
			if err != nil {
				return err
			}
			if a.Status != http.StatusOK || !strings.Contains(string(a.Body), v.shows) {
				return fmt.Errorf("%s answered %d, where 200 with %q was expected", v.path, a.Status, v.shows)
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	showTimes(name, times[0])
	ratio := median(n, func(i int) float64 { return float64(times[0][i]) / float64(times[1][i]) })
	b.checkTarget(fmt.Sprintf("%.2fx the time at a tenth", ratio), "at most 1.25x", ratio <= 1.25)
	return nil
}

// signIn returns the header of an admin's session.
func signIn(ctx context.Context, r *rig.Rig) (http.Header, error) {
	noRedirects := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	a, err := rig.Request{
		Method: http.MethodPost, Path: "/admin/login", Body: url.Values{"token": {r.Admin.Token}}.Encode(),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	}.Send(ctx, noRedirects, r.Replicas[0].URL(), "")
	cookie, _, _ := strings.Cut(a.Header.Get("Set-Cookie"), ";")
	return http.Header{"Cookie": {cookie}}, err
}
