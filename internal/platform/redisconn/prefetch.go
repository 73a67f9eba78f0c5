package redisconn

import (
	"context"
	"slices"
	"sync"
)

// PerMarker is one value for each of the markers that a request reads along with
// something else, to save later readers in that request their round trips.
type PerMarker [2]string

// Prefetch holds those markers.
type Prefetch struct {
	mu            sync.Mutex
	keys, markers PerMarker
}

type prefetchKey struct{}

// Attach returns the context of the request that p belongs to.
func (p *Prefetch) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, prefetchKey{}, p)
}

// Prefetched notes the markers under keys for the rest of the request.
func Prefetched(ctx context.Context, keys, markers PerMarker) {
	if p, ok := ctx.Value(prefetchKey{}).(*Prefetch); ok {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.keys, p.markers = keys, markers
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
	if i := slices.Index(p.keys[:], key); i >= 0 {
		return p.markers[i]
	}
	return ""
}
