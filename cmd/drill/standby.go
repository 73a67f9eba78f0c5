package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"keyward/internal/testkit/rig"
)

// customers are installations, each with the verdict that it must get throughout.
type customers struct {
	rig                 *rig.Rig
	vendor              rig.Consumer
	asked, wrong, stale atomic.Int64
}

// kinds are the kinds of license to sell, in rotation. The floating seat's lease is shorter than each
// outage.
var kinds = []struct{ terms, verdict string }{
	{`"plan": "floating"`, "valid"},
	{`"expires_at": "2999-01-01T00:00:00Z"`, "valid"},
	{`"suspended": true`, "suspended"},
	{`"expires_at": "2001-01-01T00:00:00Z"`, "expired"},
	{`"max_activations": 1`, "not_activated"},
}

const (
	sold   = 200
	outage = 7 * time.Second
)

func (c *customers) post(ctx context.Context, path string, n int) (rig.Answer, error) {
	replica := c.rig.Replicas[n%len(c.rig.Replicas)]
	return rig.Consumer{}.On(replica).Do(ctx, rig.Request{
		Method: http.MethodPost, Path: path, Body: fmt.Sprintf(`{"consumer": %q, "key": "drill-%d", "fingerprint": "desk"}`, c.vendor.ID, n),
	})
}

func (c *customers) sell(ctx context.Context) error {
	create := func(path, body string) error {
		answer, err := c.vendor.On(c.rig.Replicas[0]).Do(ctx, rig.Request{Method: http.MethodPost, Path: path, Body: body})
		if err != nil {
			return err
		}
		_, err = rig.Data[struct{}](answer)
		return err
	}
	if err := create("/api/plans", `{"code": "floating", "name": "Floating", "max_activations": 1}`); err != nil {
		return err
	}
	for n := range sold {
		body := fmt.Sprintf(`{"name": "Customer", "key": "drill-%d", %s}`, n, kinds[n%len(kinds)].terms)
		if err := create("/api/licenses", body); err != nil {
			return err
		}
	}
	for n := 0; n < sold; n += len(kinds) {
		if _, err := c.post(ctx, "/api/activate", n); err != nil {
			return err
		}
	}
	// The lease is set last, so that no seat lapses while the licenses are being made.
	_, err := c.vendor.On(c.rig.Replicas[0]).Do(ctx, rig.Request{Method: http.MethodPatch, Path: "/api/plans/floating", Body: `{"seat_lease": "PT6S"}`})
	return err
}

func (c *customers) validate(ctx context.Context, _ int) (rig.Answer, error) {
	n := int(c.asked.Add(1)) % sold
	answer, err := c.post(ctx, "/api/validate", n)
	verdict, decodeErr := rig.Data[struct{ Code string }](answer)
	if err == nil && decodeErr == nil && verdict.Code != kinds[n%len(kinds)].verdict {
		c.wrong.Add(1)
	}
	if bytes.Contains(answer.Body, []byte(`"stale":true`)) {
		c.stale.Add(1)
	}
	return answer, err
}

func primaryFails(ctx context.Context, d drill) (err error) {
	r, err := rig.StartWith(ctx, rig.Backed, d.binary, d.dir, "PUBLIC_RATE=100000000")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	if _, err := r.AddReplica(ctx); err != nil {
		return err
	}
	vendor, err := r.AddLocalConsumer(ctx, "vendor")
	if err != nil {
		return err
	}
	c := &customers{rig: r, vendor: vendor}
	if err := c.sell(ctx); err != nil {
		return err
	}

	stop := make(chan struct{})
	var groups sync.WaitGroup
	var seen *results
	validations := clientGroup{clients: 50, period: 100 * time.Millisecond, send: c.validate}
	heartbeats := clientGroup{clients: sold / len(kinds), period: time.Second, send: func(ctx context.Context, client int) (rig.Answer, error) {
		return c.post(ctx, "/api/heartbeat", client*len(kinds))
	}}
	groups.Go(func() { seen = validations.run(ctx, stop) })
	groups.Go(func() { heartbeats.run(ctx, stop) })
	stale, err := c.breakPrimary(ctx)
	close(stop)
	groups.Wait()

	row("validations", seen.count())
	row("from the standby: killed, frozen", stale[0], stale[1])
	row("slowest", millis(seen.percentile(100)))
	checks := checker{short: d.short}
	checks.require(min(stale[0], stale[1]) > 0, "the standby answers in both outages")
	checks.noFailure("no validation fails", seen)
	checks.require(c.wrong.Load() == 0, fmt.Sprintf("no verdict is wrong (%d are)", c.wrong.Load()))
	return errors.Join(err, ctx.Err(), checks.err)
}

// breakPrimary returns how many answers were stale in each outage.
func (c *customers) breakPrimary(ctx context.Context) (stale [2]int, err error) {
	const calm = 3 * time.Second
	sleep(ctx, calm)
	c.rig.Postgres.Crash()
	sleep(ctx, outage)
	if err := c.rig.StartPostgres(ctx); err != nil {
		return stale, err
	}
	sleep(ctx, calm)
	stale[0] = int(c.stale.Swap(0))
	thaw, err := c.rig.Postgres.Freeze(ctx)
	if err != nil {
		return stale, err
	}
	sleep(ctx, outage)
	thaw()
	sleep(ctx, calm)
	stale[1] = int(c.stale.Swap(0))
	return stale, nil
}
