package httpapi

import (
	"context"
	"net/http"
	"time"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/ratelimit"
)

// maxRefusals bounds the refusals that a replica remembers.
const maxRefusals = 50_000

// refusal is an address's latest 429, which a replica repeats without a query until its wait is over.
type refusal struct {
	// key is the keyAtAddress that was refused, or "" if the address is barred for every key.
	key   string
	quota ratelimit.Result
	until time.Time
}

// keyLimiter implements license.Limiter. A good key is charged to its license. A wrong key is charged to
// that key at that address, and also counts as one of the address's guesses.
type keyLimiter struct {
	server  *Server
	w       *exchange
	address string
	// charged is the key that this request has paid for, if any. The portal looks one key up several times.
	charged *license.Credential
	// hasKey is set once the request has come as far as a look-up, even if that fails.
	hasKey bool
}

// limitByKey returns a copy of r whose use cases apply the limits for keys.
func (s *Server) limitByKey(r *http.Request) (*http.Request, *keyLimiter) {
	l := &keyLimiter{server: s, w: exchangeOf(r), address: ratelimit.Client(clientOf(r))}
	return r.WithContext(license.WithLimiter(r.Context(), l)), l
}

// keyAtAddress names a key as one address sends it. The name holds only a hash of the key.
func (l *keyLimiter) keyAtAddress(c license.Credential) string {
	return l.address + " " + license.HashKey(c.ConsumerID + "/" + c.Key)[:32]
}

func (l *keyLimiter) hasPaidFor(c license.Credential) bool {
	return l.charged != nil && *l.charged == c
}

func (l *keyLimiter) BeforeLookUp(c license.Credential) error {
	l.hasKey = true
	if l.hasPaidFor(c) {
		return nil
	}
	known, ok := l.server.refusals.Get(l.address)
	if !ok || time.Now().After(known.until) || (known.key != "" && known.key != l.keyAtAddress(c)) {
		return nil
	}
	known.quota.Wait = time.Until(known.until)
	return l.answer(known.quota, known.key == "")
}

func (l *keyLimiter) AfterLookUp(ctx context.Context, c license.Credential, m license.KeyMatch) error {
	if l.hasPaidFor(c) {
		return nil
	}
	l.charged = &c
	publicRate := l.server.PublicRate
	attempt := ratelimit.Attempt{Client: l.address, MaxWrong: publicRate, Rule: ratelimit.Rule{Limit: publicRate, Period: time.Minute}}
	if m.Terms == nil {
		attempt.Wrong = l.keyAtAddress(c)
		attempt.Bucket = "wrong key:" + attempt.Wrong
	} else {
		attempt.Bucket = "license:" + m.ID
		attempt.Rule.Limit += m.CallsForSeats()
	}
	quota, barred := l.server.Limiter.Try(ctx, attempt)
	if !quota.Allowed {
		refused := refusal{quota: quota, until: time.Now().Add(quota.Wait)}
		if !barred {
			refused.key = l.keyAtAddress(c)
		}
		l.server.refusals.Set(l.address, refused, 1)
	}
	err := l.answer(quota, barred)
	if m.Terms == nil {
		// Each wrong key has a limit of its own, so those limits do not bound an address's rows in the request log.
		l.w.entry.WithinLimit = false
	}
	return err
}

// answer reports a quota in the headers, and returns the error if it refuses the request.
func (l *keyLimiter) answer(quota ratelimit.Result, barred bool) error {
	reportQuota(l.w, quota)
	if barred {
		return fault.New(fault.RateLimited, "this address has tried %d different wrong keys within a minute", quota.Limit).After(quota.Wait)
	}
	return quota.Err()
}

func (l *keyLimiter) BeforeNewSeat(ctx context.Context, m license.KeyMatch) error {
	quota := l.server.Limiter.Take(ctx, "new seats:"+m.ID, ratelimit.Rule{Limit: m.NewSeatsADay(), Period: 24 * time.Hour})
	if quota.Allowed {
		return nil
	}
	return fault.New(fault.RateLimited, "this license has taken its %d new seats for the day", quota.Limit).After(quota.Wait)
}
