package license

import "context"

// GettingDriver can read one license, so that neither a get nor a write needs the list.
type GettingDriver interface {
	Driver
	// Get takes a handle with an id, a key or both. It fails with ErrNotFound only if the account exists and
	// has no such license.
	Get(ctx context.Context, h Handle) (License, error)
}

// SuspendingDriver can suspend a license and reinstate it.
type SuspendingDriver interface {
	Driver
	// SetSuspended also succeeds if the license is already in that state.
	SetSuspended(ctx context.Context, h Handle, suspended bool) (License, error)
}

// SeatDriver can list a license's seats.
type SeatDriver interface {
	Driver
	// Seats returns all the seats in use, in any order.
	Seats(ctx context.Context, h Handle) ([]Activation, error)
}

// PlanDriver can read the plans that the provider's licenses follow.
type PlanDriver interface {
	Driver
	// Plans returns all the plans, in any order.
	Plans(ctx context.Context) ([]Plan, error)
	// Plan fails with the code not_found if there is no such plan.
	Plan(ctx context.Context, id string) (Plan, error)
}

// CountingDriver can count the account's licenses, so that a cap needs no list.
type CountingDriver interface {
	Driver
	Count(ctx context.Context) (int, error)
}

// ExportingDriver can translate an account into plans and licenses for the built-in provider.
type ExportingDriver interface {
	Driver
	// Every record has Terms. Export fails unless it has read the whole account.
	Exporter
}
