package license

import (
	"context"
	"sync"
	"time"

	"keyward/internal/fault"
)

// handoverWait limits each step of a check, because somebody is waiting for it.
const handoverWait = 5 * time.Second

// Sight is what a credential sees at an outside provider.
type Sight struct {
	// Err is set if the provider refused the credential, or gave no answer.
	Err      error
	Licenses int
}

// Refused reports whether the provider has turned the credential down.
func (s Sight) Refused() bool { return fault.Is(s.Err, fault.ProviderAuthFailed) }

// Look asks the provider what the account's credential sees.
func (s Service) Look(ctx context.Context) Sight {
	checker, ok := s.Provider.(Checker)
	if !ok {
		return Sight{Err: ErrOnlyOutside}
	}
	ctx, cancel := context.WithTimeout(ctx, handoverWait)
	defer cancel()
	licenses, err := checker.Check(ctx)
	return Sight{Err: err, Licenses: licenses}
}

// Handover compares a consumer's present credential with one that is to replace it.
type Handover struct {
	Present, Next Sight
	// Compared is set if a license of the present credential was looked for with the next one, and
	// SameAccount if it was found.
	Compared, SameAccount bool
}

// Safe reports whether the next credential works, and nothing suggests that it is another account's or sees less.
func (h Handover) Safe() bool {
	switch {
	case h.Next.Err != nil:
		return false
	case h.SameAccount:
		return h.Next.Licenses >= h.Present.Licenses
	case h.Present.Err != nil:
		// A credential that is refused, and never showed a license, leaves nothing behind.
		return h.Present.Refused() && !h.Compared
	}
	return h.Present.Licenses == 0 && h.Next.Licenses == 0
}

// CheckHandover finds out what a consumer would see through next, in place of s. Both must be on the same outside
// provider. A token does not name its account, so the accounts are told apart by their licenses.
func (s Service) CheckHandover(ctx context.Context, next Service) (Handover, error) {
	checker, ok := s.Provider.(Checker)
	if !ok {
		return Handover{}, ErrOnlyOutside
	}
	var h Handover
	var both sync.WaitGroup
	both.Go(func() { h.Present = s.Look(ctx) })
	h.Next = next.Look(ctx)
	both.Wait()
	if h.Next.Err != nil {
		return h, nil
	}
	// The present credential may be revoked already, so what Keyward remembers of it comes first.
	known, err := checker.Known(ctx)
	if err != nil {
		return h, err
	}
	ctx, cancel := context.WithTimeout(ctx, handoverWait)
	defer cancel()
	for _, id := range known {
		if h.compare(ctx, next, id) {
			return h, nil
		}
	}
	if h.Present.Licenses > 0 {
		if page, err := s.List(ctx, Query{Limit: 1}); err == nil && len(page.Items) > 0 {
			h.compare(ctx, next, page.Items[0].ID)
		}
	}
	return h, nil
}

// compare looks for a license through next, and reports whether that makes looking for others needless.
func (h *Handover) compare(ctx context.Context, next Service, id string) (done bool) {
	_, _, err := next.Get(ctx, id, false)
	h.Compared = true
	h.SameAccount = err == nil
	if fault.Is(err, fault.NotFound) {
		return false
	}
	h.Next.Err = err
	return true
}
