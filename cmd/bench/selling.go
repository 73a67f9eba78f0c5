package main

import (
	"cmp"
	"context"
	"fmt"
)

// selling puts a hundredth of the licenses on a floating and metered plan, and
// half of the others on a plan that sets what the rest have as their own.
func selling(ctx context.Context, b *bench) error {
	const n, floating = 1_000_000, 10_000
	r, err := b.deploy(ctx)
	if err != nil {
		return err
	}
	c, err := r.AddLocalConsumer(ctx, "vendor")
	if err != nil {
		return err
	}
	for _, plan := range []string{
		`{"code": "pro", "name": "Pro", "product": "shop", "duration": "P1Y", "max_activations": 3, "entitlements": {"pro": true, "projects": 5}}`,
		`{"code": "floating", "name": "Floating", "max_activations": 3, "seat_lease": "PT1H", "meters": {"calls": {"limit": 1e12, "resets": "month"}}}`,
	} {
		if _, err := fetch(ctx, r.Replicas[0].URL(), request{"/api/plans", c.Token, plan}); err != nil {
			return err
		}
	}
	err = fill(ctx, r, `
		WITH l AS (
			INSERT INTO licenses (id, consumer_id, key, name, domains, plan_id, max_activations, entitlements)
			SELECT 'lic_' || lpad(i::text, 26, '0'), $2, lpad(i::text, 29, '0'), 'Shop ' || i, ARRAY['s' || i || '.example.com'], p.id,
				CASE WHEN p.id IS NULL THEN 3 END, CASE WHEN p.id IS NULL THEN '{"pro": true, "projects": 5}' ELSE '{}' END::json
			FROM generate_series(1, $1::int) i LEFT JOIN plans p ON code = CASE WHEN i % 100 = 0 THEN 'floating' WHEN i % 2 = 1 THEN 'pro' END
			ORDER BY i RETURNING id)
		INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at)
		SELECT id, 'server', 'act_' || id, '', '', now() FROM l`, n, c.ID)
	if err != nil {
		return err
	}

	planned, plain := keyward("validation on a plan", r), keyward("validation without one", r)
	for i := range 50_000 {
		if odd := 2*scattered(i, n/2) - 1; (odd+1)%100 != 0 {
			planned.requests = append(planned.requests, request{path: "/api/validate", body: fmt.Sprintf(question, c.ID, odd)})
			plain.requests = append(plain.requests, request{path: "/api/validate", body: fmt.Sprintf(question, c.ID, odd+1)})
		}
	}
	if err := cmp.Or(expectValid(ctx, planned), expectValid(ctx, plain)); err != nil {
		return err
	}
	shares, err := b.compare(ctx, planned, plain)
	if err != nil {
		return err
	}
	b.judge(fmt.Sprintf("%.2fx the rate without a plan", shares[0]), "at least 0.9x", shares[0] >= 0.9)

	heartbeats, usage := keyward("heartbeat", r), keyward("usage", r)
	for i := range floating {
		key := fmt.Sprintf("%029d", 100*scattered(i, floating))
		heartbeats.requests = append(heartbeats.requests, request{
			path: "/api/heartbeat", body: fmt.Sprintf(`{"consumer": %q, "key": %q, "fingerprint": "server"}`, c.ID, key),
		})
		usage.requests = append(usage.requests, request{"/api/licenses/" + key + "/usage", c.Token, `{"meter": "calls", "amount": 1}`})
	}
	shares, err = b.compare(ctx, keyward("create", r, request{"/api/licenses", c.Token, `{"name": "New"}`}), heartbeats, usage)
	for i, share := range shares {
		b.judge(fmt.Sprintf("%s at %.2fx the rate of creates", []string{"heartbeats", "usage"}[i], 1/share), "at least 1x", share <= 1)
	}
	return err
}
