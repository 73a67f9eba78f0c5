package license

import (
	"context"

	"keyward/internal/fault"
	"keyward/internal/idempotency"
)

// Authority is what only a provider that is itself the license server can do.
type Authority interface {
	PlanWriter
	Archive
	Cashier
	PreviewUpdate(ctx context.Context, req idempotency.Request, ref string, c Change) (Preview, error)
	// Rotate replaces the key, and keeps the id and the activations.
	Rotate(ctx context.Context, req idempotency.Request, ref string) (Receipt, error)
	// Use takes the whole amount from a meter, or fails and takes nothing.
	Use(ctx context.Context, req idempotency.Request, ref string, u Usage) (Reading, error)
	// TopUp adds the amount to a meter's limit, until the meter next resets.
	TopUp(ctx context.Context, req idempotency.Request, ref string, u Usage) (Reading, error)
	OutstandingCertificates(ctx context.Context, ref string) (Outstanding, error)
	ClearOutstandingCertificates(ctx context.Context, req idempotency.Request, ref string) (Receipt, error)
	// SeatedAt returns the licenses on which a fingerprint has a seat. It ignores the case of the fingerprint.
	SeatedAt(ctx context.Context, fingerprint string, limit int) ([]License, error)
	// FormerHolder returns the license that had a key until it was rotated, or else ErrNotFound.
	FormerHolder(ctx context.Context, key string) (License, error)
	// AddActivation takes a seat whatever the license's status, within its limit.
	AddActivation(ctx context.Context, req idempotency.Request, ref string, seat Seat) (SeatReceipt, error)
	// RemoveActivation also succeeds when the seat is already free.
	RemoveActivation(ctx context.Context, req idempotency.Request, ref, id string) (SeatReceipt, error)
}

// Complete is a provider that has every feature.
type Complete interface {
	Suspender
	Renewer
	PlanReader
	SeatReader
	Exporter
	Authority
}

var (
	allFields  = append([]string{"name", "domains"}, termsFields()...)
	allFilters = []string{"domain", "production_domain", "status", "plan", "expires_before", "expires_after"}
)

// AllFeatures returns the Features of a provider that lacks nothing.
func AllFeatures(p Complete) Features {
	return Features{Fields: allFields, Filters: allFilters, Suspender: p, Renewer: p, Plans: p, Seats: p, Exporter: p, Authority: p}
}

var errOnlyBuiltIn = fault.New(fault.UnsupportedByProvider, "this route is only offered by the built-in provider")

// authority returns the provider as an Authority, or the error for a provider that is none.
func (s Service) authority() (Authority, error) {
	if a := s.Features().Authority; a != nil {
		return a, nil
	}
	return nil, errOnlyBuiltIn
}

func write[Body any](action, ref string, body Body) idempotency.Write[Body] {
	return idempotency.Write[Body]{Action: action, Ref: ref, Body: body}
}

// asAuthority runs a write that only an Authority offers, at most once for an idempotency key. It refuses
// the write if the provider is of another kind, or if faults has any entry.
func asAuthority[Body, Result any](ctx context.Context, s Service, req idempotency.Request, w idempotency.Write[Body], faults fault.Fields,
	do func(Authority, idempotency.Request) (Result, error),
) (idempotency.Outcome[Result], error) {
	a, err := s.authority()
	if err != nil {
		return idempotency.Outcome[Result]{}, err
	}
	if err := faults.Err(); err != nil {
		return idempotency.Outcome[Result]{}, err
	}
	return idempotency.Once(ctx, s.Keys, req, w, func(req idempotency.Request) (Result, error) { return do(a, req) })
}

// Rotate gives a license a new key.
func (s Service) Rotate(ctx context.Context, req idempotency.Request, ref string) (Outcome, error) {
	return asAuthority(ctx, s, req, write("rotate", ref, ""), nil, func(a Authority, req idempotency.Request) (Receipt, error) {
		return a.Rotate(ctx, req, ref)
	})
}
