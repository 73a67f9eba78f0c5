package operation

import (
	"cmp"
	"context"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// evidence is what the provider shows about an operation that an admin is ruling on. It is read
// with the consumer's current provider token, and is zero if it could not be read.
type evidence struct {
	// complete is set if it is from the account that the write was sent to. A replaced token
	// may belong to another account, and then a license that is missing proves nothing.
	complete bool
	// found is the license that the operation changes, or that has a create's claim.
	found *license.License
	// named is the license with the key that a ruling on a create gives, and namedClaim is its claim.
	named      *license.License
	namedClaim string
}

// gather asks the provider about op, and about the license that the ruling names. If the provider
// refuses the token, gather returns no evidence and no error, because trying again later would not help.
func (j *Journal) gather(ctx context.Context, op Operation, named license.Handle) (evidence, error) {
	account, err := j.accounts(ctx, op.ConsumerID)
	if err != nil || account.Driver == nil {
		return evidence{}, err
	}
	clues := []clue{account.clueTo(op)}
	if op.Kind == Create && named.Key != "" {
		clues = append(clues, clue{Handle: named})
	}
	located, err := account.locate(ctx, clues...)
	switch {
	case fault.Is(err, fault.ProviderAuthFailed):
		return evidence{}, nil
	case err != nil:
		return evidence{}, err
	}
	e := evidence{complete: account.ID == op.account, found: located[0]}
	if len(located) > 1 && located[1] != nil {
		e.named = located[1]
		e.namedClaim = account.ClaimOf(*e.named)
	}
	return e, nil
}

// effect returns the outcome that the provider shows for op, with the reason in words. The state
// is "" if the evidence does not tell.
func (e evidence) effect(op Operation) (State, string) {
	switch {
	case e.found == nil && (!e.complete || op.Kind == Update):
		return "", ""
	case e.found == nil && op.Kind == Create:
		return Failed, "has no license for " + op.Subject()
	case e.found == nil:
		return Succeeded, "no longer has the license"
	case op.Kind == Create:
		return Succeeded, "has license " + e.found.ID + " for " + op.Subject()
	case op.Kind == Delete:
		return Failed, "still has the license"
	case op.showsIn(e.found):
		return Succeeded, "shows the change"
	}
	return Failed, "shows the license without the change"
}

// objection returns an error if the evidence contradicts a ruling that op has the state `to`.
func (e evidence) objection(op Operation, to State, key string) error {
	switch shown, how := e.effect(op); {
	case shown != "" && shown != to:
		return refuse("the provider's list %s", how)
	case to == Failed || key == "":
		return nil
	case e.named != nil && e.namedClaim != op.claim:
		return refuse("that key belongs to license %s, which is not for %s", e.named.ID, op.Subject())
	case op.Kind == Create && e.named == nil && e.found != nil:
		return refuse("the provider's list %s, with another key", how)
	case op.Kind == Update && e.found == nil && op.before.IsBare():
		return refuse("the provider's list does not show the license, so the fields that the write left alone would be lost")
	}
	return nil
}

// result returns the license that a successful create or update answers with.
func (e evidence) result(op Operation, named license.Handle) (*license.License, error) {
	switch {
	case e.named != nil, e.found != nil && (op.Kind == Update || named.Key == ""):
		return cmp.Or(e.named, e.found), nil
	case !op.before.IsBare():
		return new(op.Change.LaidOver(op.before)), nil
	case named.Key == "":
		return nil, fault.Invalid("key", "is required: the consumer's current provider token does not show the license")
	}
	l := op.sketch()
	// If a key does not tell the id, the driver is one on which the write has claimed its license's id.
	l.ID = cmp.Or(named.ID, op.claim)
	l.Key = named.Key
	return new(op.Change.LaidOver(l)), nil
}
