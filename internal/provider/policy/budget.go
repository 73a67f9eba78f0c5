// Package policy holds the settings for calling an outside provider: the time budget, the limits on
// load, and when breakers open.
package policy

import "time"

// Budget derives every timeout from four settings. Each layer waits a little
// longer than the one inside it, so no lock can be shorter than its work.
type Budget struct {
	// Connect bounds making a connection.
	Connect time.Duration
	// Attempt bounds one HTTP request, to the last byte of its answer.
	Attempt time.Duration
	// Attempts is the most requests that are made for one page or write.
	Attempts int
	// MaxWait is the longest pause between two attempts.
	MaxWait time.Duration
}

// Call bounds a provider call, all its pages and queueing included.
func (b Budget) Call() time.Duration {
	return time.Duration(b.Attempts)*b.Attempt + time.Duration(b.Attempts-1)*b.MaxWait
}

// Create bounds the longest job, which is buying a license. It takes up to three calls: two reads
// of the list to check for a duplicate, and then the write.
func (b Budget) Create() time.Duration { return 3 * b.Call() }

// Request is the deadline of a request to Keyward.
func (b Budget) Request() time.Duration { return b.Create() + b.Call()/4 }

// Drain is the server's write timeout, and how long a shutdown waits.
func (b Budget) Drain() time.Duration { return b.Create() + b.Call()/2 }

// Lock is how long an idempotency key's lock in Redis lasts, and how long a journal lease lasts.
func (b Budget) Lock() time.Duration { return b.Create() + b.Call() }

// Advice is the shortest timeout that proxies and clients should use.
func (b Budget) Advice() time.Duration { return b.Lock() + b.Call()/4 }
