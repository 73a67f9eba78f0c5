package main

import (
	"context"
	"fmt"

	"keyward/internal/testkit/rig"
)

// shippedLicenses is how many licenses there are on the plan, and how many without one.
const shippedLicenses = 50_000

// shippedCall is a call that shipped software or its vendor makes all day.
type shippedCall struct {
	name    string
	want    share
	request func(c rig.Consumer, key string) request
}

// licenseeCall returns the request of an installation, with further fields.
func licenseeCall(path, fields string) func(rig.Consumer, string) request {
	return func(c rig.Consumer, key string) request {
		return request{path: path, body: fmt.Sprintf(`{"consumer": %q, "key": %q%s}`, c.ID, key, fields)}
	}
}

const certificateFields = `, "fingerprint": "server", "product": "shop", "nonce": "00112233445566778899aabbccddeeff"`

var shippedCalls = []shippedCall{
	{
		"validate", share{target: 0.35, floor: 0.19},
		licenseeCall("/api/validate", `, "fingerprint": "server", "product": "shop", "entitlements": ["pro"]`),
	},
	{
		"validate without a plan", share{target: 0.42, floor: 0.24},
		func(c rig.Consumer, key string) request { return licenseeCall("/api/validate", "")(c, "B"+key[1:]) },
	},
	{
		"certificate", share{target: 0.22, floor: 0.13},
		licenseeCall("/api/certificate", certificateFields),
	},
	{
		"heartbeat", share{target: 0.15, floor: 0.12},
		licenseeCall("/api/heartbeat", `, "fingerprint": "server"`),
	},
	{
		// The target is what a certificate and a heartbeat make together at theirs.
		"floating check", share{target: 0.09},
		licenseeCall("/api/certificate", certificateFields+`, "heartbeat": true`),
	},
	{
		"usage", share{target: 0.10},
		func(c rig.Consumer, key string) request {
			return request{path: "/api/licenses/" + key + "/usage", token: c.Token, body: `{"meter": "calls", "amount": 1}`}
		},
	},
	{
		"get", share{target: 0.25, floor: 0.20},
		func(c rig.Consumer, key string) request { return request{path: "/api/licenses/" + key, token: c.Token} },
	},
}

// shippedKey is the key of a license on the plan, in the form of a generated key. The license without
// a plan has a B in place of the first letter.
func shippedKey(n int) string {
	key := fmt.Appendf(nil, "AAAAA-AAAAA-AAAAA-AAAAA-%05d", n)
	for i := len(key) - 5; i < len(key); i++ {
		key[i] += 'C' - '0'
	}
	return string(key)
}

// shipped measures each call beside bare net/http sending the same bytes.
func shipped(ctx context.Context, b *bench) error {
	r, err := b.deploy(ctx)
	if err != nil {
		return err
	}
	c, err := r.AddLocalConsumer(ctx, "vendor")
	if err != nil {
		return err
	}
	if err := fillShipped(ctx, r, c); err != nil {
		return err
	}
	for _, call := range shippedCalls {
		if !b.wants("shipped", call.name) {
			continue
		}
		l := keyward(call.name, r)
		for i := range shippedLicenses {
			l.requests = append(l.requests, call.request(c, shippedKey(scattered(i, shippedLicenses))))
		}
		if l.requests[0].path == "/api/validate" {
			if err := expectValid(ctx, l); err != nil {
				return err
			}
		}
		bare, err := b.bare(ctx, l)
		if err != nil {
			return err
		}
		ratios, err := b.compare(ctx, l, bare)
		if err != nil {
			return err
		}
		b.checkShare(fmt.Sprintf("%s at %.3fx bare net/http", call.name, ratios[0]), ratios[0], call.want)
	}
	return b.checkMemory(r, 128)
}

// fillShipped adds licenses on a plan with a product, floating seats, an entitlement and a meter. Each has a
// seat, and has used its meter. It also adds as many licenses that have none of these.
func fillShipped(ctx context.Context, r *rig.Rig, c rig.Consumer) error {
	plan := `{"code": "pro", "name": "Pro", "product": "shop", "max_activations": 3, "seat_lease": "PT1H",
		"entitlements": {"pro": true}, "meters": {"calls": {"limit": 1e12, "resets": "month"}}}`
	if _, err := fetch(ctx, r.Replicas[0].URL(), request{path: "/api/plans", token: c.Token, body: plan}); err != nil {
		return err
	}
	keys := make([]string, shippedLicenses)
	for i := range keys {
		keys[i] = shippedKey(i + 1)
	}
	return fill(ctx, r, `
		WITH plain AS (
			INSERT INTO licenses (id, consumer_id, key, name, domains)
			SELECT 'lic_b' || lpad(i::text, 25, '0'), $2, 'B' || substr(key, 2), 'Shop ' || i, '{}' FROM unnest($1::text[]) WITH ORDINALITY k (key, i)),
		l AS (
			INSERT INTO licenses (id, consumer_id, key, name, domains, plan_id)
			SELECT 'lic_a' || lpad(i::text, 25, '0'), $2, key, 'Shop ' || i, '{}', (SELECT id FROM plans)
			FROM unnest($1::text[]) WITH ORDINALITY k (key, i) RETURNING id),
		counts AS (INSERT INTO meter_counts (license_id, meter, used, since) SELECT id, 'calls', 1, now() FROM l)
		INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at)
		SELECT id, 'server', 'act_' || id, '', '', now() FROM l`, keys, c.ID)
}
