package policy

import "time"

// Limits bound the load that a provider gets.
type Limits struct {
	// PerProvider is the most concurrent calls to one provider on each replica.
	PerProvider int
	// QueueWait is the longest wait for the rate limit, and for the bulkhead.
	QueueWait time.Duration
}
