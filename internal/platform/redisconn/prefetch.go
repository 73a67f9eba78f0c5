package redisconn

import (
	"context"
	"sync"
)

// Prefetch holds a marker that a request has read along with something else, to
// save a later reader in that request its own round trip.
type Prefetch struct {
	mu          sync.Mutex
	key, marker string
}

type prefetchKey struct{}

// Attach returns the context of the request that p belongs to.
func (p *Prefetch) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, prefetchKey{}, p)
}

// Prefetched notes the marker under key for the rest of the request.
func Prefetched(ctx context.Context, key, marker string) {
	if p, ok := ctx.Value(prefetchKey{}).(*Prefetch); ok {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.key, p.marker = key, marker
	}
}

// MarkerAtArrival is Marker for a reader that needs nothing newer than its request.
func (c *Client) MarkerAtArrival(ctx context.Context, key string) (string, error) {
	if marker := prefetched(ctx, key); marker != "" {
		return marker, nil
	}
	return c.Marker(ctx, key)
}

func prefetched(ctx context.Context, key string) string {
	p, ok := ctx.Value(prefetchKey{}).(*Prefetch)
	if !ok {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.key != key {
		return ""
	}
	return p.marker
}
