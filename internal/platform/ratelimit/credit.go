package ratelimit

import (
	"hash/maphash"
	"math"
	"sync"
	"time"

	"keyward/internal/platform/memo"
)

const (
	// creditShare makes the credit a twentieth of the limit. Each further replica can let that much more through.
	creditShare = 20
	// renewCreditEvery is how often a bucket that stayed within its credit gets it anew.
	renewCreditEvery = time.Minute
	// suspectFor is how long a client gets no credit after a wrong secret, so that a bar also holds for right ones.
	suspectFor = time.Hour

	maxCredits  = 200_000
	maxSuspects = 50_000
)

// ledger lets a replica allow calls on credit, without asking Redis, because most secrets are used far below
// their limit. Once a bucket has used its credit, those calls are reported, and Redis decides about further ones.
type ledger struct {
	// suspects has the time until which a client gets no credit.
	suspects memo.Cache[time.Time]
	seed     maphash.Seed

	mu        sync.Mutex
	renewedAt time.Time
	// credits are keyed by a hash of the bucket's name, which keeps each to 24 bytes.
	credits map[uint64]credit
}

// credit is a bucket's use of one replica since the last renewal.
type credit struct {
	// level is what the calls on credit amounted to at the last of them, which was at seconds after the renewal.
	level, at float32
	used      int32
	// closed means that Redis decides, and askedRedis that it has done so since the renewal.
	closed, askedRedis bool
}

func newLedger() *ledger {
	return &ledger{suspects: memo.New[time.Time](maxSuspects), seed: maphash.MakeSeed()}
}

// borrow reports whether the attempt is allowed on credit. level is what the bucket's earlier calls on
// credit still amount to. If the attempt is not allowed, that level is to be reported to Redis with it.
func (l *ledger) borrow(a Attempt, now time.Time) (level int, ok bool) {
	if a.Wrong != "" {
		l.suspects.Set(a.Client, now.Add(suspectFor), 1)
		return 0, false
	}
	suspectUntil, _ := l.suspects.Get(a.Client)
	name := maphash.String(l.seed, a.Bucket)

	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.renewedAt) >= renewCreditEvery {
		l.renew(now)
	}
	c, known := l.credits[name]
	if !known && len(l.credits) >= maxCredits {
		return 0, false
	}
	at := float32(now.Sub(l.renewedAt).Seconds())
	c.level = max(0, c.level-max(0, at-c.at)*float32(a.Rule.Limit)/float32(a.Rule.Period.Seconds()))
	c.at = at
	level = int(math.Round(float64(c.level)))
	if c.closed || int(c.used) >= a.Rule.Limit/creditShare || now.Before(suspectUntil) {
		l.credits[name] = credit{closed: true, askedRedis: true}
		return level, false
	}
	c.used++
	c.level++
	l.credits[name] = c
	return level, true
}

// renew gives new credit to all buckets but the busy ones, which would otherwise exceed their limit every minute.
func (l *ledger) renew(now time.Time) {
	busy := map[uint64]credit{}
	for name, c := range l.credits {
		if c.askedRedis {
			busy[name] = credit{closed: true}
		}
	}
	l.credits = busy
	l.renewedAt = now
}
