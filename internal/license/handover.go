package license

import (
	"context"

	"keyward/internal/fault"
)

// Sight is what a credential sees at an outside provider.
type Sight struct {
	// Err is set if the provider refused the credential, or gave no answer.
	Err      error
	Licenses int
}

// Handover compares a consumer's present credential with one that is to replace it.
type Handover struct {
	Present, Next Sight
	// SameAccount is set if both credentials are known to see one and the same license.
	SameAccount bool
}

// Safe reports whether the next credential is known to work, and to see the licenses of the present one.
func (h Handover) Safe() bool {
	if h.Present.Err != nil || h.Next.Err != nil {
		return false
	}
	return h.Present.Licenses == 0 || (h.SameAccount && h.Next.Licenses >= h.Present.Licenses)
}

// CheckHandover finds out what a consumer would see through next, in place of s. Both must be on an outside
// provider. A token does not name its account, so the accounts are told apart by their licenses.
func (s Service) CheckHandover(ctx context.Context, next Service) Handover {
	var h Handover
	h.Next = next.sight(ctx)
	h.Present = s.sight(ctx)
	if h.Present.Err != nil || h.Next.Err != nil {
		return h
	}
	page, err := s.List(ctx, Query{Limit: 1})
	if err != nil || len(page.Items) == 0 {
		h.Present.Err = err
		return h
	}
	_, _, err = next.Get(ctx, page.Items[0].ID, false)
	h.SameAccount = err == nil
	if !fault.Is(err, fault.NotFound) {
		h.Next.Err = err
	}
	return h
}

func (s Service) sight(ctx context.Context) Sight {
	checker, ok := s.Provider.(Checker)
	if !ok {
		return Sight{Err: ErrOnlyOutside}
	}
	licenses, err := checker.Check(ctx)
	return Sight{Err: err, Licenses: licenses}
}
