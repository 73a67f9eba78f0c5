package policy

import "time"

// Limits bound the load that a provider gets.
type Limits struct {
	// Rate is the calls a second for each account, across replicas; 0 is no limit.
	Rate int
	// PerAccount and PerProvider are the calls at once on each replica.
	PerAccount, PerProvider int
	// QueueWait is the longest wait for the rate limit, and for the bulkhead.
	QueueWait time.Duration
}
