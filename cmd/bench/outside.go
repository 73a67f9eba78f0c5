package main

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"time"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/rig"
)

// distinctRequests is how many different requests a load on a large account makes.
const distinctRequests = 1000

// account adds a consumer whose Statamic account has n sites.
func account(ctx context.Context, r *rig.Rig, name string, n int) (rig.Consumer, []statamicsim.Site, error) {
	c, err := r.AddConsumer(ctx, name)
	if err != nil {
		return c, nil, err
	}
	sites := make([]statamicsim.Site, n)
	for i := range sites {
		sites[i] = statamicsim.Site{
			Name: "Shop " + strconv.Itoa(i), Domains: []string{fmt.Sprintf("s%d.example.com", i)}, CreatedAt: time.Unix(1.7e9+int64(i), 0),
		}
	}
	return c, r.Provider.Add(c.Account, sites...), nil
}

// taggedAccount is account with all three tags on every site.
func taggedAccount(ctx context.Context, r *rig.Rig, name string, n int) (rig.Consumer, []statamicsim.Site, error) {
	c, sites, err := account(ctx, r, name, n)
	if err != nil {
		return c, nil, err
	}
	ids := make([]string, n)
	for i, site := range sites {
		ids[i] = license.DeriveID(site.Key)
	}
	err = fill(ctx, r, `
		INSERT INTO tags SELECT id, $1, 'client-' || n, now(), n || '@example.com', now(), '{"tier":"gold"}', now()
		FROM unnest($2::text[]) WITH ORDINALITY s (id, n)`, c.ID, ids)
	return c, sites, err
}

func cachedList(ctx context.Context, b *bench) error {
	r, err := b.deploy(ctx)
	if err != nil {
		return err
	}
	c, _, err := taggedAccount(ctx, r, "shop", 25)
	if err != nil {
		return err
	}
	list := keyward("cached list", r, request{path: "/api/licenses", token: c.Token})
	bare, err := b.bare(ctx, list)
	if err != nil {
		return err
	}
	nginx, err := b.nginx(ctx, bare)
	if err != nil {
		return err
	}
	ratios, err := b.compare(ctx, list, bare, nginx)
	if err != nil {
		return err
	}
	b.checkShare(fmt.Sprintf("%.3fx bare net/http (%.2fx nginx)", ratios[0], ratios[1]), ratios[0], share{target: 0.65, floor: 0.45})

	metrics, err := fetch(ctx, list.opsURL, request{path: "/metrics"})
	if err != nil {
		return err
	}
	_, dropped, _ := bytes.Cut(metrics, []byte("\nkeyward_request_log_dropped_total "))
	dropped, _, _ = bytes.Cut(dropped, []byte("\n"))
	b.checkTarget(string(dropped)+" request-log rows dropped", "0", string(dropped) == "0")
	return b.checkMemory(r, 128)
}

func largeAccount(ctx context.Context, b *bench) error {
	r, err := b.deploy(ctx)
	if err != nil {
		return err
	}
	var pages, gets, filters [2]load
	for size, n := range []int{50_000, 5_000} {
		c, sites, err := taggedAccount(ctx, r, strconv.Itoa(n), n)
		if err != nil {
			return err
		}
		pages[size] = keyward("cached page", r)
		gets[size] = keyward("cached get", r)
		filters[size] = keyward("cached domain filter", r)
		for i := range distinctRequests {
			site := sites[100+i*(n-100)/distinctRequests]
			id := license.DeriveID(site.Key)
			add := func(l *load, path string) {
				l.requests = append(l.requests, request{path: "/api/licenses" + path, token: c.Token})
			}
			add(&pages[size], "?per_page=25&cursor="+cursor.At(site.CreatedAt, id).String())
			add(&gets[size], "/"+id)
			add(&filters[size], "?domain="+site.Domains[0])
		}
	}
	for _, pair := range [][2]load{pages, gets, filters} {
		if err := b.checkScaling(ctx, pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func createOverhead(ctx context.Context, b *bench) error {
	r, err := b.deploy(ctx)
	if err != nil {
		return err
	}
	c, _, err := account(ctx, r, "shop", 0)
	if err != nil {
		return err
	}
	r.Provider.SetFaults(func(statamicsim.Request) statamicsim.Fault { return statamicsim.Fault{Delay: 50 * time.Millisecond} })
	n := 10 * b.rounds
	through := make([]time.Duration, n)
	direct := make([]time.Duration, n)
	for i := range n {
		order := rig.Order{Domain: fmt.Sprintf("s%d.example.com", i), Key: strconv.Itoa(i)}
		start := time.Now()
		a, err := c.On(r.Replicas[0]).Create(ctx, order)
		if err != nil {
			return err
		}
		if a.Status/100 != 2 {
			return fmt.Errorf("a create answered %d: %s", a.Status, a.Body)
		}
		through[i] = time.Since(start)
		start = time.Now()
		for _, body := range []string{"", order.Body()} {
			if _, err := fetch(ctx, r.Provider.URL(), request{path: "/sites", token: "direct", body: body}); err != nil {
				return err
			}
		}
		direct[i] = time.Since(start)
	}
	showTimes("through Keyward, with an Idempotency-Key", through)
	showTimes("the list and the POST, made directly", direct)
	ratio := median(n, func(i int) float64 { return float64(through[i]) / float64(direct[i]) })
	b.checkTarget(fmt.Sprintf("%.2fx the time of the direct calls", ratio), "at most 1.15x", ratio <= 1.15)
	return nil
}

func manyAccounts(ctx context.Context, b *bench) error {
	r, err := b.deploy(ctx)
	if err != nil {
		return err
	}
	reads := make([]request, 2000)
	for i := range reads {
		c, _, err := account(ctx, r, strconv.Itoa(i), 500)
		if err != nil {
			return err
		}
		reads[i] = request{path: "/api/licenses", token: c.Token}
	}
	for _, pass := range []string{"cold", "second", "third"} {
		start := time.Now()
		if err := inParallel(len(reads), func(i int) error {
			_, err := fetch(ctx, r.Replicas[0].URL(), reads[i])
			return err
		}); err != nil {
			return err
		}
		fmt.Printf("  %-34s %8.0f/s\n", pass+" pass", float64(len(reads))/time.Since(start).Seconds())
	}
	return b.checkMemory(r, 256)
}
