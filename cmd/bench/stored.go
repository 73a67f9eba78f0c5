package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/field/cursor"
	"keyward/internal/testkit/rig"
)

// fill writes rows straight into Postgres. It then vacuums and checkpoints, so that neither happens
// during a measurement.
func fill(ctx context.Context, r *rig.Rig, sql string, args ...any) error {
	conn, err := pgx.Connect(ctx, r.Postgres.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql, args...); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, "VACUUM ANALYZE"); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "CHECKPOINT")
	return err
}

// scattered maps i to a number from 1 to n, so that consecutive values of i land far apart.
func scattered(i, n int) int { return i*104_729%n + 1 }

const validationBody = `{"consumer": %q, "key": "%029d", "domain": "www.s%[2]d.example.com", "fingerprint": "server", "entitlements": ["pro"]}`

func manyLicenses(ctx context.Context, b *bench) error {
	var gets, pages, validations [2]load
	var vendors [2]vendor
	for size, n := range []int{1_000_000, 100_000} {
		r, err := b.deploy(ctx)
		if err != nil {
			return err
		}
		c, err := r.AddLocalConsumer(ctx, "vendor")
		if err != nil {
			return err
		}
		err = fill(ctx, r, `
			WITH l AS (
				INSERT INTO licenses (id, consumer_id, key, name, domains, created_at, max_activations, entitlements)
				SELECT 'lic_' || lpad(i::text, 26, '0'), $2, lpad(i::text, 29, '0'), 'Shop ' || i,
					ARRAY['s' || i || '.example.com'], to_timestamp(1700000000 + i), 3, '{"pro": true, "projects": 5}'
				FROM generate_series(1, $1::int) i RETURNING id)
			INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at)
			SELECT id, 'server', 'act_' || id, '', '', now() FROM l`, n, c.ID)
		if err != nil {
			return err
		}
		vendors[size] = vendor{r, c.ID}
		gets[size] = keyward("local get", r)
		pages[size] = keyward("local deep page", r)
		validations[size] = keyward("validation", r)
		for i := range 50_000 {
			at := 100 + scattered(i, n-100)
			id := fmt.Sprintf("lic_%026d", at)
			after := cursor.At(time.Unix(1.7e9+int64(at), 0), id)
			gets[size].requests = append(gets[size].requests, request{path: "/api/licenses/" + id, token: c.Token})
			pages[size].requests = append(pages[size].requests, request{path: "/api/licenses?per_page=25&cursor=" + after.String(), token: c.Token})
			validations[size].requests = append(validations[size].requests, request{
				path: "/api/validate", body: fmt.Sprintf(validationBody, c.ID, at),
			})
		}
	}
	if err := vendorPages(ctx, b, vendors); err != nil {
		return err
	}
	if err := b.checkScaling(ctx, gets[0], gets[1]); err != nil {
		return err
	}
	if err := b.checkScaling(ctx, pages[0], pages[1]); err != nil {
		return err
	}
	if err := expectValid(ctx, validations[0]); err != nil {
		return err
	}
	return b.checkScaling(ctx, validations[0], validations[1])
}

// expectValid checks that the load's first request gets a valid verdict. Every verdict is a 200, so
// wrk alone would not notice keys that are never found.
func expectValid(ctx context.Context, l load) error {
	if answer, err := fetch(ctx, l.url, l.requests[0]); err != nil || !bytes.Contains(answer, []byte(`"valid":true`)) {
		return errors.Join(fmt.Errorf("a validation answered %s", answer), err)
	}
	return nil
}

func manyConsumers(ctx context.Context, b *bench) error {
	var checks [2]load
	for size, n := range []int{100_000, 10_000} {
		r, err := b.deploy(ctx)
		if err != nil {
			return err
		}
		err = fill(ctx, r, `
			WITH c AS (
				INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute)
				SELECT 'con_' || i, i, 'local', 'local:' || i, '{licenses:read}', 100000000
				FROM generate_series(1, $1::int) i RETURNING id, name)
			INSERT INTO tokens (id, consumer_id, hash, name)
			SELECT 'tok_' || name, id, sha256(('kw_' || name)::bytea), 'bench' FROM c`, n)
		if err != nil {
			return err
		}
		l := keyward("token check", r)
		for i := range n {
			l.requests = append(l.requests, request{path: "/api/me", token: "kw_" + strconv.Itoa(scattered(i, n))})
		}
		start := time.Now()
		if err := inParallel(n, func(i int) error {
			_, err := fetch(ctx, l.url, l.requests[i])
			return err
		}); err != nil {
			return err
		}
		fmt.Printf("  %-34s %8.0f/s\n", fmt.Sprintf("first use of %d tokens", n), float64(n)/time.Since(start).Seconds())
		checks[size] = l
	}
	return b.checkScaling(ctx, checks[0], checks[1])
}
