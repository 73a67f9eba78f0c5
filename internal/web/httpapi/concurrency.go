package httpapi

import (
	"context"

	"keyward/internal/platform/slots"
)

// These bound the requests that may wait at a queueing limit.
const (
	maxQueued          = 256
	maxQueuedPerClient = 8
)

// concurrencyLimit bounds how many transfers run at once, because a transfer holds memory for as
// long as its client takes. A lower limit for each client keeps one client from using every slot.
type concurrencyLimit struct {
	total     *slots.Keyed
	perClient *slots.Keyed
}

// newConcurrencyLimit returns a limit that refuses a request at once when no slot is free.
func newConcurrencyLimit(total, perClient int) concurrencyLimit {
	return concurrencyLimit{total: slots.New(total, 0), perClient: slots.New(perClient, 0)}
}

// newQueueingLimit returns a limit that lets a request wait for a free slot.
func newQueueingLimit(total, perClient int) concurrencyLimit {
	return concurrencyLimit{total: slots.New(total, maxQueued), perClient: slots.New(perClient, maxQueuedPerClient)}
}

// acquire takes a slot for the client. If it succeeds, the caller must call release.
func (l concurrencyLimit) acquire(ctx context.Context, client string) (release func(), ok bool) {
	releaseClient, ok := l.perClient.Take(ctx, client)
	if !ok {
		return nil, false
	}
	releaseTotal, ok := l.total.Take(ctx, "")
	if !ok {
		releaseClient()
		return nil, false
	}
	return func() {
		releaseTotal()
		releaseClient()
	}, true
}
