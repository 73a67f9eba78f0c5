package operation

import (
	"cmp"
	"context"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// evidence is what the provider's list shows about an operation that an admin is ruling on. The
// list is read with the consumer's current provider token. evidence is zero if the list could not
// be read.
type evidence struct {
	// complete is set if the list is of the account that the write was sent to. A replaced token
	// may belong to another account, and then a site that is missing proves nothing.
	complete bool
	// named is the site that the operation or the ruling names.
	named *license.License
	// holder is the site that has the domain which a create asked for.
	holder *license.License
}

// gather reads the provider's list. If the provider refuses the token, gather returns no evidence
// and no error, because trying again later would not help.
func (j *Journal) gather(ctx context.Context, op Operation, key string) (evidence, error) {
	account, err := j.accounts(ctx, op.ConsumerID)
	if err != nil || account.Driver == nil {
		return evidence{}, err
	}
	id := op.LicenseID
	if key != "" {
		id = license.DeriveID(key)
	}
	e := evidence{complete: account.ID == op.account}
	err = account.Search(ctx, func() bool { return e.named == nil && (id != "" || e.holder == nil) }, func(l license.License) {
		if l.ID == id {
			e.named = new(l)
		}
		if op.Kind == Create && op.holds(l) {
			e.holder = new(l)
		}
	})
	switch {
	case err == nil:
		return e, nil
	case fault.Is(err, fault.ProviderAuthFailed):
		return evidence{}, nil
	}
	return evidence{}, err
}

// effect returns the outcome that the list shows for op, with the reason in words. The state is ""
// if the list does not tell.
func (e evidence) effect(op Operation) (State, string) {
	switch {
	case e.holder != nil:
		return Succeeded, "has license " + e.holder.ID + " for " + op.Domain
	case op.Kind == Delete && e.named != nil:
		return Failed, "still has the site"
	case op.Kind == Update && e.named != nil && op.Change.ShowsIn(*e.named):
		return Succeeded, "shows the change"
	case op.Kind == Update && e.named != nil:
		return Failed, "shows the site without the change"
	case !e.complete:
		return "", ""
	case op.Kind == Create:
		return Failed, "has no site for " + op.Domain
	case op.Kind == Delete:
		return Succeeded, "no longer has the site"
	}
	return "", ""
}

// objection returns an error if the list contradicts a ruling that op has the state `to`.
func (e evidence) objection(op Operation, to State, key string) error {
	switch shown, how := e.effect(op); {
	case shown != "" && shown != to:
		return refuse("the provider's list %s", how)
	case to == Failed:
		return nil
	case op.Kind == Create && e.named != nil && !op.holds(*e.named):
		return refuse("that key belongs to license %s, which is not for %s", e.named.ID, op.Domain)
	case op.Kind == Create && key != "" && e.named == nil && e.holder != nil:
		return refuse("the provider's list %s, with another key", how)
	case op.Kind == Update && key != "" && e.named == nil && !op.knewTarget():
		return refuse("the provider's list does not show the site, so the fields that the write left alone would be lost")
	}
	return nil
}

// result returns the license that a successful create or update answers with.
func (e evidence) result(op Operation, key string) (*license.License, error) {
	l := license.License{ID: license.DeriveID(key), Key: key, Domains: []string{op.Domain}, CreatedAt: op.CreatedAt}
	switch {
	case e.named != nil, key == "" && e.holder != nil:
		return cmp.Or(e.named, e.holder), nil
	case op.knewTarget():
		l = op.before
	case key == "":
		return nil, fault.Invalid("key", "is required: the consumer's current provider token does not show the site")
	}
	l.Name = op.Change.Name.Or(l.Name)
	l.Domains = op.Change.Domains.Or(l.Domains)
	return &l, nil
}

// knewTarget reports whether op has stored its license's name or domains, and not only the id and
// the key.
func (op Operation) knewTarget() bool {
	return op.before.Name != "" || len(op.before.Domains) > 0
}
