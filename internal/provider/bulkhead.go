package provider

import (
	"context"
	"math"
	"sync"
	"time"

	"keyward/internal/platform/slots"
	"keyward/internal/provider/policy"
)

// bulkhead bounds the calls at once, so that a provider that hangs holds a few
// connections and goroutines, and one account cannot hold them all.
type bulkhead struct {
	provider *slots.Keyed
	wait     time.Duration
	// limit is the provider's, which also bounds the sizes in accounts.
	limit    int
	mu       sync.Mutex
	accounts map[int]*slots.Keyed
}

const anyNumber = math.MaxInt32 // the wait is what bounds the queue

func newBulkhead(l policy.Limits) *bulkhead {
	return &bulkhead{accounts: map[int]*slots.Keyed{}, provider: slots.New(l.PerProvider, anyNumber), limit: l.PerProvider, wait: l.QueueWait}
}

// sized returns the places of the accounts that have so many.
func (b *bulkhead) sized(size int) *slots.Keyed {
	b.mu.Lock()
	defer b.mu.Unlock()
	if size = min(size, b.limit); b.accounts[size] == nil {
		b.accounts[size] = slots.New(size, anyNumber)
	}
	return b.accounts[size]
}

// enter takes the account's place first, so that its queue holds none of the provider's.
func (b *bulkhead) enter(ctx context.Context, account string, size int) (leave func(), ok bool) {
	ctx, cancel := context.WithTimeout(ctx, b.wait)
	defer cancel()
	leaveAccount, ok := b.sized(size).Take(ctx, account)
	if !ok {
		return nil, false
	}
	leaveProvider, ok := b.provider.Take(ctx, "")
	if !ok {
		leaveAccount()
		return nil, false
	}
	return func() { leaveProvider(); leaveAccount() }, true
}
