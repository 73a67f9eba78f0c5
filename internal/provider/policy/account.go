package policy

import "time"

// Account holds the settings that may differ from one account to the next.
type Account struct {
	// Budget holds the account's timeouts. Accounts share their connections, so Budget.Connect is
	// always the deployment's value.
	Budget Budget
	// Rate is the most calls per second, across all replicas. 0 means no limit.
	Rate int
	// Bulkhead is the most concurrent calls on each replica.
	Bulkhead int
	CacheTTL time.Duration
	Breaker  Breaker
}
