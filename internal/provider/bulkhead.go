package provider

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// bulkhead bounds the calls at once, so that a provider that hangs holds a few
// connections and goroutines, and one account cannot hold them all.
type bulkhead struct {
	limits Limits
	all    *semaphore.Weighted

	mu       sync.Mutex
	accounts map[string]*compartment
}

// compartment exists while any of its account's calls run or wait.
type compartment struct {
	*semaphore.Weighted
	users int
}

func newBulkhead(l Limits) *bulkhead {
	return &bulkhead{limits: l, all: semaphore.NewWeighted(int64(l.PerProvider)), accounts: map[string]*compartment{}}
}

// enter takes the account's place first, so that its queue holds none of the provider's.
func (b *bulkhead) enter(ctx context.Context, account string) (leave func(), ok bool) {
	ctx, cancel := context.WithTimeout(ctx, b.limits.QueueWait)
	defer cancel()
	acquire := func(s *semaphore.Weighted) bool { return s.TryAcquire(1) || s.Acquire(ctx, 1) == nil }

	own := b.use(account, 1)
	if acquire(own.Weighted) {
		if acquire(b.all) {
			return func() {
				b.all.Release(1)
				own.Release(1)
				b.use(account, -1)
			}, true
		}
		own.Release(1)
	}
	b.use(account, -1)
	return nil, false
}

func (b *bulkhead) use(account string, users int) *compartment {
	b.mu.Lock()
	defer b.mu.Unlock()
	c, ok := b.accounts[account]
	if !ok {
		c = &compartment{Weighted: semaphore.NewWeighted(int64(b.limits.PerAccount))}
		b.accounts[account] = c
	}
	if c.users += users; c.users == 0 {
		delete(b.accounts, account)
	}
	return c
}
