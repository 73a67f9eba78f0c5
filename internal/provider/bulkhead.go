package provider

import (
	"context"
	"math"
	"time"

	"keyward/internal/platform/slots"
	"keyward/internal/provider/policy"
)

// bulkhead bounds the calls at once, so that a provider that hangs holds a few
// connections and goroutines, and one account cannot hold them all.
type bulkhead struct {
	accounts, provider *slots.Keyed
	wait               time.Duration
}

func newBulkhead(l policy.Limits) *bulkhead {
	const anyNumber = math.MaxInt32 // the wait is what bounds the queue
	return &bulkhead{accounts: slots.New(l.PerAccount, anyNumber), provider: slots.New(l.PerProvider, anyNumber), wait: l.QueueWait}
}

// enter takes the account's place first, so that its queue holds none of the provider's.
func (b *bulkhead) enter(ctx context.Context, account string) (leave func(), ok bool) {
	ctx, cancel := context.WithTimeout(ctx, b.wait)
	defer cancel()
	leaveAccount, ok := b.accounts.Take(ctx, account)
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
