package license

import (
	"context"
	"time"

	"keyward/internal/idempotency"
)

// A certificate cannot be recalled, so a customer could fetch one, free the seat, and repeat that on any
// number of machines. Each seat that its holder frees therefore counts as an outstanding certificate, for
// as long as its last certificate could last. Once a license has outstandingPerSeat of those for each
// seat, further installations get short certificates, which still serve whoever is online.
const (
	outstandingPerSeat   = 3
	shortCertificateLife = day
)

// Outstanding counts the certificates that may outlive seats which their holders have freed. The JSON
// names are those of an export.
type Outstanding struct {
	Count int `json:"count"`
	// Until is when the last of the certificates ends. It is zero if there are none.
	Until time.Time `json:"until"`
	// Limit is the license's OutstandingLimit.
	Limit *int `json:"-"`
}

// AtLimit reports whether further installations get short certificates.
func (o Outstanding) AtLimit() bool { return o.Limit != nil && o.Count >= *o.Limit }

// OutstandingLimit returns the count from which certificates are short, or nil if seats are not limited.
func (t *Terms) OutstandingLimit() *int {
	seats := t.SeatLimit()
	if seats == nil {
		return nil
	}
	return new(outstandingPerSeat * *seats)
}

// OutstandingUntil returns for how long a seat that its holder frees now counts as an outstanding
// certificate. It returns nil if the seat does not count.
func (t *Terms) OutstandingUntil(now time.Time) *time.Time {
	end := t.certificateEnd(now, now)
	if t.SeatLimit() == nil || end.Sub(now) <= shortCertificateLife {
		return nil
	}
	return &end
}

// certificateEnd returns when a certificate of full length ends, if it is signed now for a seat that was
// last seen at the given time.
func (t *Terms) certificateEnd(now, seen time.Time) time.Time {
	plan := t.Follows()
	until := plan.CertificateLife.After(now)
	for _, end := range []*time.Time{t.EndsAt(), plan.LeaseEnd(seen)} {
		if end != nil && end.Before(until) {
			until = *end
		}
	}
	return until
}

// OutstandingCertificates counts a license's outstanding certificates.
func (s Service) OutstandingCertificates(ctx context.Context, ref string) (Outstanding, error) {
	a, err := s.authority()
	if err != nil {
		return Outstanding{}, err
	}
	return a.OutstandingCertificates(ctx, ref)
}

// ClearOutstandingCertificates sets the count to 0, and gives every seat certificates of full length again.
func (s Service) ClearOutstandingCertificates(ctx context.Context, req idempotency.Request, ref string) (Outcome, error) {
	return asAuthority(ctx, s, req, write("clear certificates", ref, ""), nil, func(a Authority, req idempotency.Request) (Receipt, error) {
		return a.ClearOutstandingCertificates(ctx, req, ref)
	})
}
