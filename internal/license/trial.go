package license

import (
	"cmp"
	"context"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
)

var (
	// ErrNoSuchTrial does not say whether the consumer or the plan is wrong, because anyone may ask.
	ErrNoSuchTrial = fault.New(fault.NotFound, "this consumer has no trial plan of that code")
	// ErrTrialUsed does not show the earlier trial's key, which may have become a paid key since.
	ErrTrialUsed = fault.New(fault.TrialUsed, "this installation has had its trial of the product")
)

// Trial is shipped software's request for a license of its own.
type Trial struct {
	ConsumerID string
	// Plan is an id or a code.
	Plan  string
	Seat  Seat
	Email string
	// From names the client's address, which may start a limited number of trials.
	From string
}

// Issue returns the license of a trial that starts now. Seat must have the name that the plan gives it.
func (t Trial) Issue(plan *Plan, now time.Time) License {
	c := Change{Name: field.Some(cmp.Or(t.Email, plan.Name)), Terms: TermsChange{Email: field.Some(t.Email)}}
	l := c.Issue(plan, now).Start(now)
	l.Terms.TrialOf = t.Seat.Fingerprint
	return l
}

// StartTrial gives an installation its one trial of a product, and the verdict
// on it. Asking again gives the same license, and started is false.
func (s LicenseeService) StartTrial(ctx context.Context, t Trial) (a Answer, started bool, err error) {
	faults := fault.Fields{}
	t.ConsumerID, err = field.Name(ConsumerID(t.ConsumerID))
	faults.Check("consumer", err)
	t.Plan, err = field.Name(t.Plan)
	faults.Check("plan", err)
	t.Seat = t.Seat.check(faults)
	t.Email = optional(field.Email, "email", t.Email, faults)
	if err := faults.Err(); err != nil {
		return a, false, err
	}
	key, started, err := s.Registry.StartTrial(ctx, t)
	if err != nil {
		return a, false, err
	}
	credential := Credential{ConsumerID: t.ConsumerID, Key: key}
	a, err = s.Validate(ctx, Question{Credential: credential, Domain: t.Seat.Domain, Fingerprint: t.Seat.Fingerprint})
	return a, started, err
}
