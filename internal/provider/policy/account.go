package policy

import "time"

// Account is the figures that may differ from one account to the next.
type Account struct {
	// Budget has the deployment's Connect, which accounts share with their connections.
	Budget Budget
	// Rate is the calls a second, across replicas; 0 is no limit.
	Rate int
	// Bulkhead is the calls at once on each replica.
	Bulkhead int
	CacheTTL time.Duration
	Breaker  Breaker
}
