package license

import "context"

// Many customers can share one network address, so the calls of shipped software are limited by license.
// These figures leave each seat room to start with a few calls, and to keep a lease of one minute.
const (
	callsPerSeat = 6
	// A license without a seat limit counts as having the seats that are in use, and at least assumedSeats.
	assumedSeats = 100
	// maxCountedSeats keeps the largest license to a small part of a replica's capacity.
	maxCountedSeats = 5000

	// Each new seat adds an event, so the new seats of a day have a limit of their own.
	newSeatsPerLicense   = 1000
	newSeatsPerSeat      = 100
	newSeatsWithoutLimit = 3000

	// MaxStoredSeats bounds the seats that software can add to a license without a seat limit. Such a license
	// needs no seat to be valid, so further activations succeed and store nothing.
	MaxStoredSeats = 100_000
)

// CallsForSeats returns how many calls a minute the license's seats add to its rate limit.
func (m KeyMatch) CallsForSeats() int {
	seats := max(assumedSeats, m.SeatsUsed)
	if limit := m.Terms.SeatLimit(); limit != nil {
		seats = *limit
	}
	return callsPerSeat * min(seats, maxCountedSeats)
}

// NewSeatsADay returns how many seats the license's software may take in a day.
func (m KeyMatch) NewSeatsADay() int {
	limit := m.Terms.SeatLimit()
	if limit == nil {
		return newSeatsWithoutLimit
	}
	return newSeatsPerLicense + newSeatsPerSeat*min(*limit, maxCountedSeats)
}

// Limiter applies the rate limits of one request that has a key and no token.
type Limiter interface {
	// BeforeLookUp may refuse the request without a query.
	BeforeLookUp(c Credential) error
	// AfterLookUp charges the request, before anything is written or told. m is zero for a wrong key.
	AfterLookUp(ctx context.Context, c Credential, m KeyMatch) error
	// BeforeNewSeat charges a seat that is about to be taken.
	BeforeNewSeat(ctx context.Context, m KeyMatch) error
}

type limiterKey struct{}

// WithLimiter returns a context under which LicenseeService obeys the limiter.
func WithLimiter(ctx context.Context, l Limiter) context.Context {
	return context.WithValue(ctx, limiterKey{}, l)
}

// find is the first step of every use case that takes a key.
func (s LicenseeService) find(ctx context.Context, q LookUp) (KeyMatch, error) {
	limiter, limited := ctx.Value(limiterKey{}).(Limiter)
	if !limited {
		return s.Registry.Find(ctx, q)
	}
	if err := limiter.BeforeLookUp(q.Credential); err != nil {
		return KeyMatch{}, err
	}
	m, err := s.Registry.Find(ctx, q)
	if err != nil {
		return KeyMatch{}, err
	}
	if err := limiter.AfterLookUp(ctx, q.Credential, m); err != nil {
		return KeyMatch{}, err
	}
	return m, nil
}

// limitActivation charges an activation. It counts as a new seat only if it is likely to get one, so
// software that waits for a floating seat does not use up the day's limit.
func (s LicenseeService) limitActivation(ctx context.Context, c Credential, seat Seat) error {
	m, err := s.find(ctx, LookUp{Credential: c, Seat: seat})
	limiter, limited := ctx.Value(limiterKey{}).(Limiter)
	if err != nil || !limited || m.Terms == nil {
		return err
	}
	if m.seated() || m.Terms.Status != Active || m.Terms.IsOverLimit(m.SeatsUsed+1) || m.Terms.Follows().isFreeHost(seat.Domain) {
		return nil
	}
	return limiter.BeforeNewSeat(ctx, m)
}
