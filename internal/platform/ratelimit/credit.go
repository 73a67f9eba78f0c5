package ratelimit

import (
	"math"
	"time"
)

// Most secrets are used far below their limit, so a replica allows their calls on credit, without asking
// Redis. Once a bucket has used its credit, the replica reports those calls, and asks about every further one.
const (
	// creditShare makes the credit a twentieth of the limit. Each further replica can let that much more through.
	creditShare = 20
	// suspectFor is how long a client gets no credit after a wrong secret, so that a bar also holds for right ones.
	suspectFor = time.Hour

	maxCredits  = 100_000
	maxSuspects = 50_000
)

// credit is what one replica has allowed of a bucket's calls on its own.
type credit struct {
	// bucket holds the calls that Redis has not been told about.
	bucket
	used     int
	renewsAt time.Time
}

// borrow allows the attempt on credit if it can. Otherwise it returns how many earlier calls are now to be
// reported with it.
func (l *Limiter) borrow(a Attempt) (r Result, owed int, ok bool) {
	now := time.Now()
	if a.Wrong != "" {
		l.suspects.Set(a.Client, now.Add(suspectFor), 1)
		return Result{}, 0, false
	}
	suspectUntil, _ := l.suspects.Get(a.Client)
	c, ok := l.credits.Get(a.Bucket)
	if !ok {
		c = l.credits.GetOrSet(a.Bucket, &credit{}, 1)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if now.After(c.renewsAt) {
		c.used = 0
		c.renewsAt = now.Add(a.Rule.Period)
	}
	if c.used < a.Rule.Limit/creditShare && now.After(suspectUntil) {
		c.used++
		return c.take(a.Rule, now), 0, true
	}
	// The credit renews only after a whole period in which the bucket was not used here.
	c.used = math.MaxInt
	c.renewsAt = now.Add(a.Rule.Period)
	c.drain(a.Rule, now)
	owed = int(math.Round(c.level))
	c.level = 0
	return Result{}, owed, false
}
