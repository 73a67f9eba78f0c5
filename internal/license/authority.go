package license

import (
	"context"
	"strings"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
)

// Authority is a Provider that is itself the license server. Only an Authority is given Terms to write or
// to filter by.
type Authority interface {
	Provider
	Catalog
	Archive
	Cashier
	PreviewUpdate(ctx context.Context, req idempotency.Request, ref string, c Change) (Preview, error)
	// SetSuspended puts the reason, if there is one, in the audit trail.
	SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool, reason string) (Receipt, error)
	// Rotate replaces the key, and keeps the id and the activations.
	Rotate(ctx context.Context, req idempotency.Request, ref string) (Receipt, error)
	Renew(ctx context.Context, req idempotency.Request, ref string, r Renewal) (Receipt, error)
	// Use takes the whole amount from a meter, or fails and takes nothing.
	Use(ctx context.Context, req idempotency.Request, ref string, u Usage) (Reading, error)
	// TopUp adds the amount to a meter's limit, until the meter next resets.
	TopUp(ctx context.Context, req idempotency.Request, ref string, u Usage) (Reading, error)
	OutstandingCertificates(ctx context.Context, ref string) (Outstanding, error)
	ClearOutstandingCertificates(ctx context.Context, req idempotency.Request, ref string) (Receipt, error)
	// Activations returns the seats in use, newest first.
	Activations(ctx context.Context, ref string, after cursor.Cursor, limit int) (cursor.Page[Activation], error)
	// SeatedAt returns the licenses on which a fingerprint has a seat. It ignores the case of the fingerprint.
	SeatedAt(ctx context.Context, fingerprint string, limit int) ([]License, error)
	// FormerHolder returns the license that had a key until it was rotated, or else ErrNotFound.
	FormerHolder(ctx context.Context, key string) (License, error)
	// AddActivation takes a seat whatever the license's status, within its limit.
	AddActivation(ctx context.Context, req idempotency.Request, ref string, seat Seat) (SeatReceipt, error)
	// RemoveActivation also succeeds when the seat is already free.
	RemoveActivation(ctx context.Context, req idempotency.Request, ref, id string) (SeatReceipt, error)
}

const onlyBuiltIn = "is only offered by the built-in provider"

var errUnsupported = fault.New(fault.UnsupportedByProvider, "this route "+onlyBuiltIn)

func write[Body any](action, ref string, body Body) idempotency.Write[Body] {
	return idempotency.Write[Body]{Action: action, Ref: ref, Body: body}
}

// asAuthority runs a write that only an Authority offers, at most once for an idempotency key. It refuses
// the write if the provider is of another kind, or if faults has any entry.
func asAuthority[Body, Result any](ctx context.Context, s Service, req idempotency.Request, w idempotency.Write[Body], faults fault.Fields,
	do func(Authority, idempotency.Request) (Result, error),
) (idempotency.Outcome[Result], error) {
	a, ok := s.Provider.(Authority)
	if !ok {
		return idempotency.Outcome[Result]{}, errUnsupported
	}
	if err := faults.Err(); err != nil {
		return idempotency.Outcome[Result]{}, err
	}
	return idempotency.Once(ctx, s.Keys, req, w, func(req idempotency.Request) (Result, error) { return do(a, req) })
}

// SetSuspended suspends or reinstates a license. A retry may give another reason.
func (s Service) SetSuspended(ctx context.Context, req idempotency.Request, ref string, suspended bool, reason string) (Outcome, error) {
	faults := fault.Fields{}
	reason = optional(field.Name, "reason", strings.Join(strings.Fields(reason), " "), faults)
	return asAuthority(ctx, s, req, write("suspend", ref, suspended), faults, func(a Authority, req idempotency.Request) (Receipt, error) {
		return a.SetSuspended(ctx, req, ref, suspended, reason)
	})
}

// Rotate gives a license a new key.
func (s Service) Rotate(ctx context.Context, req idempotency.Request, ref string) (Outcome, error) {
	return asAuthority(ctx, s, req, write("rotate", ref, ""), nil, func(a Authority, req idempotency.Request) (Receipt, error) {
		return a.Rotate(ctx, req, ref)
	})
}
