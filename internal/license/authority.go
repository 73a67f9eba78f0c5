package license

import (
	"context"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

// Authority is a Provider that is itself the license server. It takes Terms in
// writes and filters, which no other Provider is ever given.
type Authority interface {
	Provider
	SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool) (Receipt, error)
	// Rotate replaces the key, and keeps the id and the activations.
	Rotate(ctx context.Context, req idempotency.Request, ref string) (Receipt, error)
	// Activations returns the seats in use, newest first.
	Activations(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[Activation], error)
	// AddActivation takes a seat whatever the license's status, within its limit.
	AddActivation(ctx context.Context, req idempotency.Request, ref string, seat Seat) (SeatReceipt, error)
	// RemoveActivation also succeeds when the seat is already free.
	RemoveActivation(ctx context.Context, req idempotency.Request, ref, id string) (SeatReceipt, error)
}

// Seat is one installation of the product. The JSON names are a stored format.
type Seat struct {
	Fingerprint string `json:"fingerprint"`
	Domain      string `json:"domain"`
	Label       string `json:"label"`
	// CreatedAt is zero in a request that means now.
	CreatedAt time.Time `json:"created_at"`
}

func (s Seat) check(faults fault.Fields) Seat {
	var err error
	s.Fingerprint, err = field.Name(s.Fingerprint)
	faults.Check("fingerprint", err)
	s.Domain = optional(Host, "domain", s.Domain, faults)
	s.Label = optional(field.Name, "label", s.Label, faults)
	return s
}

// Activation is a Seat that a license holds.
type Activation struct {
	ID        string `json:"id"`
	LicenseID string `json:"license_id"`
	Seat
}

// SeatReceipt is the result of a write to a seat, and is empty for a removal. The
// JSON names are a stored format.
type SeatReceipt struct {
	Activation *Activation `json:"activation,omitempty"`
}

// Cursor returns the activation's place in a list.
func (a Activation) Cursor() cursor.Cursor { return cursor.At(a.CreatedAt, a.ID) }

const onlyBuiltIn = "is only offered by the built-in provider"

var errUnsupported = fault.New(fault.UnsupportedByProvider, "this route "+onlyBuiltIn)

// asAuthority runs, once, a write that only an Authority offers.
func asAuthority[Body, Result any](ctx context.Context, s Service, req idempotency.Request, action, ref string, body Body,
	write func(Authority, idempotency.Request) (Result, error),
) (idempotency.Outcome[Result], error) {
	a, ok := s.Provider.(Authority)
	if !ok {
		return idempotency.Outcome[Result]{}, errUnsupported
	}
	return idempotency.Once(ctx, s.Keys, req, idempotency.Write[Body]{Action: action, Ref: ref, Body: body},
		func(req idempotency.Request) (Result, error) { return write(a, req) })
}

// SetSuspended suspends or reinstates a license.
func (s Service) SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool) (Outcome, error) {
	return asAuthority(ctx, s, req, "suspend", ref, suspended, func(a Authority, req idempotency.Request) (Receipt, error) {
		return a.SetSuspended(ctx, req, ref, suspended)
	})
}

// Rotate gives a license a new key.
func (s Service) Rotate(ctx context.Context, req idempotency.Request, ref string) (Outcome, error) {
	return asAuthority(ctx, s, req, "rotate", ref, "", func(a Authority, req idempotency.Request) (Receipt, error) {
		return a.Rotate(ctx, req, ref)
	})
}

// Activations returns a page of a license's seats.
func (s Service) Activations(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[Activation], error) {
	a, ok := s.Provider.(Authority)
	if !ok {
		return cursor.Page[Activation]{}, errUnsupported
	}
	return a.Activations(ctx, ref, after, limit)
}

// AddActivation imports a seat.
func (s Service) AddActivation(ctx context.Context, req idempotency.Request, ref string, seat Seat) (idempotency.Outcome[SeatReceipt], error) {
	faults := fault.Fields{}
	seat = seat.check(faults)
	return asAuthority(ctx, s, req, "add activation", ref, seat, func(a Authority, req idempotency.Request) (SeatReceipt, error) {
		if err := faults.Err(); err != nil {
			return SeatReceipt{}, err
		}
		return a.AddActivation(ctx, req, ref, seat)
	})
}

// RemoveActivation frees a seat.
func (s Service) RemoveActivation(ctx context.Context, req idempotency.Request, ref, id string) (idempotency.Outcome[SeatReceipt], error) {
	return asAuthority(ctx, s, req, "remove activation", ref, id, func(a Authority, req idempotency.Request) (SeatReceipt, error) {
		return a.RemoveActivation(ctx, req, ref, id)
	})
}
