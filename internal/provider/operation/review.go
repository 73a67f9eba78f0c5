package operation

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

var (
	errRuledOut = fault.New(fault.ProviderError, "an admin found that the write had no effect")
	errNoKey    = fault.Invalid("key", "must be the license's key, as the provider shows it")
)

// Ruling is what an admin found at the provider.
type Ruling struct {
	// Status is succeeded or failed.
	Status string
	// Key is the license's key. It is only needed for a create that succeeded
	// where the consumer's current credential cannot see.
	Key string
	// Force overrides the settle window, the provider's list and an earlier outcome.
	Force bool
	// First is set if the admin saw the operation unresolved. The ruling is then refused, even
	// with Force, if someone else has settled the operation meanwhile.
	First bool
	// Corrects is the Version of the ended operation that the admin saw. The ruling then replaces that
	// outcome without Force, but is refused if the operation has changed since.
	Corrects string
	// OnlyChecked makes the ruling fail with ErrUncheckedKey if Key would be taken on trust.
	OnlyChecked bool
}

// ErrUncheckedKey refuses a key that the provider could not confirm.
var ErrUncheckedKey = fault.New(fault.RulingRefused, "the consumer's present provider token does not show a license with that key")

// Version changes whenever an operation ends, or its outcome is corrected. It is "" until it ends.
func (op Operation) Version() string {
	if op.FinishedAt == nil {
		return ""
	}
	return strconv.FormatInt(op.FinishedAt.UnixMicro(), 10)
}

// Ruled reports whether op's outcome is an admin's ruling.
func (op Operation) Ruled() bool { return op.EndedBy != nil && op.State != Canceled }

// Settle ends an operation that needs review, unless the evidence contradicts the
// ruling. Ruling the same twice is harmless.
func (j *Journal) Settle(ctx context.Context, id string, r Ruling) (Operation, error) {
	s := step{to: State(field.Trim(r.Status)), by: event.ActorOf(ctx), forced: r.Force}
	key := field.Trim(r.Key)
	if s.to != Succeeded && s.to != Failed {
		return Operation{}, fault.Invalid("status", "must be succeeded or failed")
	}
	if s.to == Failed && key != "" {
		return Operation{}, fault.Invalid("key", "is only for a write that took effect")
	}
	op, err := j.get(ctx, id)
	if err != nil {
		return op, err
	}
	var named license.Handle
	if key != "" {
		named = j.settings.Identify(op.Provider(), key)
	}
	switch {
	case key != "" && !op.couldHave(named):
		return op, errNoKey
	case r.Corrects != "" && r.Corrects != op.Version():
		return op, fault.New(fault.RulingRefused, "someone else has corrected the operation meanwhile: it has %s", op.State)
	case op.State == s.to && (key == "" || op.has(named)):
		return op, j.db.Confirm(ctx)
	case op.State.Finished() && (op.State == Canceled || !op.wasSent):
		return op, fault.Invalid("status", "cannot be changed: the operation is already "+string(op.State))
	case op.State.Finished() && r.First:
		return op, fault.New(fault.RulingRefused, "someone else has settled the operation meanwhile: it has %s", op.State)
	case !op.State.Finished() && op.State != NeedsReview:
		return op, fault.New(fault.OperationPending, "the operation needs no review; Keyward is still working on it")
	}
	if err := op.objection(s.to, r.Corrects != ""); err != nil && !r.Force {
		return op, err
	}
	seen, err := j.gather(ctx, op, named)
	if err == nil {
		err = seen.objection(op, s.to, key)
	}
	onTrust := op.Kind == Create && key != "" && seen.named == nil
	switch {
	case err != nil && !r.Force:
		return op, err
	case onTrust && op.mentions(key):
		return op, errNoKey
	case onTrust && r.OnlyChecked:
		return op, ErrUncheckedKey
	case s.to == Failed:
		s.cause = errRuledOut
	case op.Kind != Delete:
		s.license, err = seen.result(op, named)
		if err != nil {
			return op, err
		}
	}
	err = j.move(ctx, &op, s)
	return op, err
}

// couldHave reports whether op's license could have the key in h.
func (op Operation) couldHave(h license.Handle) bool {
	return h.Key != "" && field.Visible(h.Key) && (op.Kind == Create || op.has(h))
}

// mentions reports whether text is something else that is known of op, and so is easily pasted in place of a key.
func (op Operation) mentions(text string) bool {
	c := op.Change
	if text == c.Terms.Key.Value {
		return false
	}
	known := append([]string{
		op.ID, op.Key, op.Domain, strings.TrimPrefix(op.claim, license.IDPrefix), c.Name.Value, c.Terms.Email.Value, c.Terms.Reference.Value,
	}, c.Domains.Value...)
	// An id may be written with or without hyphens.
	plain := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "-", "")) }
	return slices.ContainsFunc(known, func(s string) bool { return plain(s) == plain(text) })
}

// has reports whether op's license is known to have the key in h.
func (op Operation) has(h license.Handle) bool {
	if h.ID != "" {
		return h.ID == op.LicenseID
	}
	return h.Key == cmp.Or(op.License, &op.before).Key
}

// objection returns an error if the operation's own state forbids the ruling, whatever the
// provider's list shows.
func (op Operation) objection(to State, correcting bool) error {
	switch {
	case op.State == to && !correcting:
		return refuse("the operation has already succeeded with another key, that of license %s", op.LicenseID)
	case op.State.Finished() && !correcting:
		return refuse("the operation has already %s", op.State)
	case to == Failed && op.unsettled > 0:
		return refuse("the provider may still act on the write: its settle window ends in %s",
			op.unsettled.Truncate(time.Second)+time.Second).After(op.unsettled)
	}
	return nil
}

func refuse(format string, args ...any) *fault.Error {
	return fault.New(fault.RulingRefused, format+"; force the ruling only if you are sure", args...)
}
