package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"keyward/internal/testkit/rig"
)

const checkEvery = 50 * time.Millisecond

var errNoneReady = errors.New("no replica is ready")

// balancer is a load balancer. It stops choosing a replica once its /readyz or a connection to it
// fails. It retries a request on another replica only if nothing was written.
type balancer struct {
	backends []*backend
	next     atomic.Int64
	// cutOff counts the requests that were written and got no answer.
	cutOff atomic.Int64
	// drained counts the answers from replicas that were no longer ready.
	drained atomic.Int64
}

type backend struct {
	replica *rig.Replica
	ready   atomic.Bool
}

func newBalancer(replicas []*rig.Replica) *balancer {
	b := &balancer{}
	for _, replica := range replicas {
		b.backends = append(b.backends, &backend{replica: replica})
	}
	return b
}

// checkHealth asks each replica's /readyz until stop is called.
func (b *balancer) checkHealth(ctx context.Context, as rig.Consumer) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var checks sync.WaitGroup
	for _, be := range b.backends {
		checks.Go(func() {
			for sleep(ctx, checkEvery) {
				answer, _ := as.On(be.replica).Do(ctx, rig.Request{Path: "/readyz"})
				be.ready.Store(answer.Status == http.StatusOK)
			}
		})
	}
	return func() {
		cancel()
		checks.Wait()
	}
}

// awaitAll returns once every replica is in service.
func (b *balancer) awaitAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()
	for _, be := range b.backends {
		for !be.ready.Load() {
			if !sleep(ctx, checkEvery) {
				return errors.New(be.replica.Name + " did not become ready")
			}
		}
	}
	return nil
}

func (b *balancer) route(ctx context.Context, send request) (rig.Answer, error) {
	first := int(b.next.Add(1))
	for i := range b.backends {
		be := b.backends[(first+i)%len(b.backends)]
		if !be.ready.Load() {
			continue
		}
		var writes atomic.Int64
		trace := &httptrace.ClientTrace{WroteHeaders: func() { writes.Add(1) }}
		answer, err := send(httptrace.WithClientTrace(ctx, trace), be.replica)
		if err != nil && writes.Load() == 0 {
			be.ready.Store(false)
			continue
		}
		// net/http silently repeats a read whose connection died under it.
		if err != nil || writes.Load() > 1 {
			b.cutOff.Add(1)
		} else if !be.ready.Load() {
			b.drained.Add(1)
		}
		return answer, err
	}
	return rig.Answer{}, errNoneReady
}
