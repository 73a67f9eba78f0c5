package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"keyward/internal/testkit/rig"
)

// step is a request of a flow, and the status that it must get. In its route and
// body, {n} is the flow's number, {consumer} the caller and {hook} a webhook's URL.
type step struct {
	route, body string
	status      int
}

const installation = `{"consumer": "{consumer}", "key": "flow-key-{n}", "fingerprint": "laptop"}`

var (
	localFlow = []step{
		{"POST /api/licenses", `{"name": "Shop", "key": "flow-key-{n}", "max_activations": 1, "metadata": {"plan": "pro"}}`, 201},
		{"PATCH /api/licenses/flow-key-{n}", `{"name": "Store", "entitlements": {"export": true}}`, 200},
		{"GET /api/licenses/flow-key-{n}", "", 200},
		{"GET /api/licenses?q=store", "", 200},
		{"POST /api/activate", installation, 200},
		{"POST /api/licenses/flow-key-{n}/activations", `{"fingerprint": "one too many"}`, 409},
		{"POST /api/validate", installation, 200},
		{"POST /api/certificate", installation, 200},
		{"POST /api/deactivate", installation, 204},
		{"POST /api/licenses/flow-key-{n}/suspend", "", 200},
		{"DELETE /api/licenses/flow-key-{n}", "", 204},
		{"GET /api/events", "", 200},
	}
	adminFlow = []step{
		{"POST /api/consumers", `{"name": "flow-{n}"}`, 201},
		{"GET /api/consumers", "", 200},
		{"GET /api/admin/operations", "", 200},
		{"GET /api/admin/requests", "", 200},
		{"GET /readyz", "", 200},
	}
)

// flowsAtOnce is enough concurrency to make the pooler share server connections between clients.
const flowsAtOnce = 8

// pooledFlows uses Keyward through PgBouncer, from `migrate up` to a webhook. With
// no fault and no retry, no request may fail.
func pooledFlows(ctx context.Context, d drill) (err error) {
	var delivered atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { delivered.Add(1) }))
	defer receiver.Close()
	r, err := rig.StartWith(ctx, rig.Pooled, d.binary, d.dir, "WEBHOOK_ALLOW=127.0.0.1")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	ctx, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()

	var flows errgroup.Group
	for n := range flowsAtOnce {
		flows.Go(func() error { return useEverything(ctx, r, n, receiver.URL) })
	}
	if err := flows.Wait(); err != nil {
		return err
	}
	for delivered.Load() < flowsAtOnce {
		if !sleep(ctx, retryPause) {
			return errors.New("not every webhook was delivered")
		}
	}
	printFigure("flows without a failure", flowsAtOnce)
	printFigure("webhooks delivered", int(delivered.Load()))
	return nil
}

func useEverything(ctx context.Context, r *rig.Rig, n int, hook string) error {
	vendor, err := r.AddLocalConsumer(ctx, fmt.Sprint("vendor-", n))
	if err != nil {
		return err
	}
	shop, err := r.AddConsumer(ctx, fmt.Sprint("shop-", n))
	if err != nil {
		return err
	}
	fill := strings.NewReplacer("{n}", fmt.Sprint(n), "{consumer}", vendor.ID, "{hook}", hook)
	follow := func(as rig.Consumer, steps ...step) error {
		for _, s := range steps {
			method, path, _ := strings.Cut(fill.Replace(s.route), " ")
			answer, err := as.On(r.Replicas[0]).Do(ctx, rig.Request{Method: method, Path: path, Body: fill.Replace(s.body)})
			if err != nil || answer.Status != s.status {
				return errors.Join(err, fmt.Errorf("%s answered %d, not %d: %s", s.route, answer.Status, s.status, answer.Body))
			}
		}
		return nil
	}
	answer, err := shop.On(r.Replicas[0]).Create(ctx, rig.Order{Domain: "example.com", Key: "order-1"})
	if err != nil {
		return err
	}
	site, err := rig.Data[rig.License](answer)
	if err != nil {
		return err
	}
	err = follow(shop,
		step{"PATCH /api/licenses/" + site.ID, `{"domain": "moved.example.com"}`, 200},
		step{"DELETE /api/licenses/" + site.ID, "", 204})
	if err != nil {
		return err
	}
	err = follow(r.Admin, step{"POST /api/consumers/{consumer}/webhooks", `{"url": "{hook}", "events": ["license.created"]}`, 201})
	if err != nil {
		return err
	}
	if err := follow(vendor, localFlow...); err != nil {
		return err
	}
	return follow(r.Admin, adminFlow...)
}
