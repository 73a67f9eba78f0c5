package redisconn

import (
	"context"
	"slices"
	"sync"
)

// PerMarker holds one string, a key or a value, for each of the two markers that a request
// prefetches. The token check reads those markers in its own round trip, which saves the cache
// from asking Redis again.
type PerMarker [2]string

// Prefetch holds the markers that one request has prefetched.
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
		p.keys = keys
		p.markers = markers
	}
}

// MarkerAtArrival returns the marker as it was when the request arrived, if it was prefetched.
// Otherwise it is the same as Marker.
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
