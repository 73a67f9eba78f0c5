package operation

import (
	"context"
	"errors"
	"slices"

	"keyward/internal/license"
)

// Account is a provider under one credential.
type Account struct {
	ID     string
	Driver license.Driver
	// Cap is the consumer's max_licenses, or nil if it has no cap.
	Cap *int
}

// Accounts returns a consumer's current account. The account has no Driver if the consumer now
// uses the built-in provider.
type Accounts func(ctx context.Context, consumerID string) (Account, error)

// ClaimOf returns the claim that stands for l. That is its id, unless the driver has claims of its own.
func (a Account) ClaimOf(l license.License) string {
	if d, ok := a.Driver.(license.ClaimingDriver); ok {
		return d.Claim(l)
	}
	return l.ID
}

// wantedBy returns what op must claim before it is sent, or "".
//
// On a RepeatingDriver every write claims its license, even a create. So a repeat can neither undo
// a later change, nor bring back a license that Keyward has deleted.
func (a Account) wantedBy(op Operation) string {
	if d, ok := a.Driver.(license.RepeatingDriver); ok && op.Kind == Create {
		return d.IDFor(op.ID)
	}
	return a.ClaimOf(op.Change.LaidOver(license.License{ID: op.LicenseID}))
}

// repeats reports whether the account's writes are safe to send again.
func (a Account) repeats() bool {
	_, ok := a.Driver.(license.RepeatingDriver)
	return ok
}

// clue picks out a license by its id, its key or its claim.
type clue struct {
	license.Handle
	claim string
}

// clueTo returns the clue to the license that op changes or creates.
func (a Account) clueTo(op Operation) clue {
	switch {
	case op.Kind != Create:
		return clue{Handle: license.Handle{ID: op.LicenseID}}
	case a.repeats():
		return clue{Handle: license.Handle{ID: a.wantedBy(op)}}
	}
	return clue{claim: op.claim}
}

// Find asks the provider for the license with the given id or key.
func (a Account) Find(ctx context.Context, ref string) (license.License, error) {
	found, err := a.locate(ctx, clue{Handle: a.Driver.Identify(ref)})
	switch {
	case err != nil:
		return license.License{}, err
	case found[0] == nil:
		return license.License{}, license.ErrNotFound
	}
	return *found[0], nil
}

// locate asks the provider for the license that each clue picks out, and gives nil where there is
// none. It reads the list only if the driver cannot get those licenses one by one.
func (a Account) locate(ctx context.Context, clues ...clue) ([]*license.License, error) {
	getter, ok := a.Driver.(license.GettingDriver)
	if !ok || slices.ContainsFunc(clues, func(c clue) bool { return c.claim != "" }) {
		return a.locateInList(ctx, clues)
	}
	found := make([]*license.License, len(clues))
	for i, c := range clues {
		if c.Handle == (license.Handle{}) {
			continue
		}
		switch l, err := getter.Get(ctx, c.Handle); {
		case err == nil:
			found[i] = &l
		case !errors.Is(err, license.ErrNotFound):
			return nil, err
		}
	}
	return found, nil
}

func (a Account) locateInList(ctx context.Context, clues []clue) ([]*license.License, error) {
	found := make([]*license.License, len(clues))
	err := a.Search(ctx, func() bool { return slices.Contains(found, nil) }, func(l license.License) {
		claim := a.ClaimOf(l)
		for i, c := range clues {
			if c.ID == l.ID || (c.claim != "" && c.claim == claim) {
				found[i] = new(l)
			}
		}
	})
	return found, err
}

// Search calls visit for each license in the provider's list. It reads the list a second time if
// missing reports true, and the first reading may have skipped a license.
func (a Account) Search(ctx context.Context, missing func() bool, visit func(license.License)) error {
	pages, err := a.Driver.Each(ctx, visit)
	if err == nil && pages > 1 && a.Driver.Traits().ListMaySkip && missing() {
		_, err = a.Driver.Each(ctx, visit)
	}
	return err
}
