package provider

import (
	"context"
	"math"
	"sync"
	"time"

	"keyward/internal/platform/slots"
	"keyward/internal/provider/policy"
)

// bulkhead limits the number of concurrent calls, for each account and for the provider as a whole.
// A provider that hangs then ties up only a few connections and goroutines, and one account cannot
// take all of them.
type bulkhead struct {
	provider *slots.Keyed
	wait     time.Duration
	// limit is the most concurrent calls to the provider. It also caps each account's limit.
	limit int
	mu    sync.Mutex
	// accounts holds the accounts' semaphores, grouped by their size.
	accounts map[int]*slots.Keyed
}

// unlimitedWaiters puts no limit on the length of a queue. Callers give up after bulkhead.wait,
// which keeps the queue short.
const unlimitedWaiters = math.MaxInt32

func newBulkhead(l policy.Limits) *bulkhead {
	return &bulkhead{accounts: map[int]*slots.Keyed{}, provider: slots.New(l.PerProvider, unlimitedWaiters), limit: l.PerProvider, wait: l.QueueWait}
}

// semaphoresOfSize returns the semaphores of the accounts that may make size calls at once.
func (b *bulkhead) semaphoresOfSize(size int) *slots.Keyed {
	b.mu.Lock()
	defer b.mu.Unlock()
	size = min(size, b.limit)
	if b.accounts[size] == nil {
		b.accounts[size] = slots.New(size, unlimitedWaiters)
	}
	return b.accounts[size]
}

// enter waits for one of the account's slots and then for one of the provider's. In that order,
// calls that queue behind their own account's limit hold no slot that other accounts need.
func (b *bulkhead) enter(ctx context.Context, account string, size int) (leave func(), ok bool) {
	ctx, cancel := context.WithTimeout(ctx, b.wait)
	defer cancel()
	leaveAccount, ok := b.semaphoresOfSize(size).Take(ctx, account)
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
