package httpapi

import (
	"context"

	"keyward/internal/platform/slots"
)

// room bounds the transfers that hold memory for as long as their client likes.
// No one client can fill it.
type room struct{ all, each *slots.Keyed }

// newRoom returns a room that nobody waits for.
func newRoom(all, each int) room { return room{slots.New(all, 0), slots.New(each, 0)} }

// newWaitingRoom returns one that serves clients in turn.
func newWaitingRoom(all, each int) room { return room{slots.New(all, 256), slots.New(each, 8)} }

func (r room) enter(ctx context.Context, client string) (leave func(), ok bool) {
	leaveEach, ok := r.each.Take(ctx, client)
	if !ok {
		return nil, false
	}
	leaveAll, ok := r.all.Take(ctx, "")
	if !ok {
		leaveEach()
		return nil, false
	}
	return func() { leaveAll(); leaveEach() }, true
}
