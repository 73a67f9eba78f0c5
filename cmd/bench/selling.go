package main

import (
	"context"
	"errors"
	"fmt"
)

// selling measures validations, heartbeats and usage. A hundredth of the licenses are on a floating
// and metered plan. Half are on an ordinary plan, and the rest have the same terms without a plan.
func selling(ctx context.Context, b *bench) error {
	const n = 1_000_000
	const floating = 10_000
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
		if _, err := fetch(ctx, r.Replicas[0].URL(), request{path: "/api/plans", token: c.Token, body: plan}); err != nil {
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

	planned := keyward("validation on a plan", r)
	plain := keyward("validation without one", r)
	for i := range 50_000 {
		// Odd licenses are on the plan. The next license is on none, unless it is a floating one.
		odd := 2*scattered(i, n/2) - 1
		if (odd+1)%100 != 0 {
			planned.requests = append(planned.requests, request{path: "/api/validate", body: fmt.Sprintf(validationBody, c.ID, odd)})
			plain.requests = append(plain.requests, request{path: "/api/validate", body: fmt.Sprintf(validationBody, c.ID, odd+1)})
		}
	}
	if err := errors.Join(expectValid(ctx, planned), expectValid(ctx, plain)); err != nil {
		return err
	}
	ratios, err := b.compare(ctx, planned, plain)
	if err != nil {
		return err
	}
	b.checkTarget(fmt.Sprintf("%.2fx the rate without a plan", ratios[0]), "at least 0.9x", ratios[0] >= 0.9)

	heartbeats := keyward("heartbeat", r)
	usage := keyward("usage", r)
	for i := range floating {
		key := fmt.Sprintf("%029d", 100*scattered(i, floating))
		heartbeats.requests = append(heartbeats.requests, request{
			path: "/api/heartbeat", body: fmt.Sprintf(`{"consumer": %q, "key": %q, "fingerprint": "server"}`, c.ID, key),
		})
		usage.requests = append(usage.requests, request{path: "/api/licenses/" + key + "/usage", token: c.Token, body: `{"meter": "calls", "amount": 1}`})
	}
	ratios, err = b.compare(ctx, keyward("create", r, request{path: "/api/licenses", token: c.Token, body: `{"name": "New"}`}), heartbeats, usage)
	for i, ratio := range ratios {
		b.checkTarget(fmt.Sprintf("%s at %.2fx the rate of creates", []string{"heartbeats", "usage"}[i], 1/ratio), "at least 1x", ratio <= 1)
	}
	return err
}
