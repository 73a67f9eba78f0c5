// Package remote makes a license.Provider of any outside provider's Driver:
// reads come from the cache, and writes go through the journal.
package remote

import (
	"keyward/internal/cache"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/tags"
)

// Provider is one consumer's license.Provider on an account, for the length of a request.
type Provider struct {
	Cache      *cache.Cache
	Tags       *tags.Store
	Journal    *operation.Journal
	ConsumerID string
	Account    operation.Account
}

func (p Provider) cached() cache.Account {
	return cache.Account{ID: p.Account.ID, Driver: p.Account.Driver}
}
