package license

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// Issue returns the license that a create makes. The plan is the one that c names, or nil if c names none.
func (c Change) Issue(plan *Plan, now time.Time) License {
	t := &Terms{Status: Active, Metadata: jsontext.Value("{}")}
	if c.Terms.Suspended.Value {
		t.Status = Suspended
	}
	issued := cmp.Or(c.Terms.CreatedAt.Value, now)
	l := License{ID: field.NewID(IDPrefix), Key: c.Terms.Key.Value, Domains: []string{}, CreatedAt: issued, Terms: t}
	if l.Key == "" {
		l.Key = NewKey()
	}
	if plan != nil {
		t.Plan = plan
		t.restartDates()
	}
	c.copyTo(&l)
	if c.Terms.CreatedAt.Set {
		// An imported date may have been cut short by a short month, so the day of issue is the better guide.
		t.BillingDay = 0
	}
	if plan != nil && plan.Starts == AtIssue {
		return l.Start(issued)
	}
	return l
}

// Apply returns l with the fields that c sets. The plan is the one that c names, or nil if c names none.
// inUse says whether the license has a seat.
func (c Change) Apply(l License, plan *Plan, inUse bool, now time.Time) (License, error) {
	sent := c.Terms
	old := l.Terms
	t := new(*old)
	l.Terms = t
	joins := plan != nil && plan.ID != old.Follows().ID
	restarts := joins && (sent.RestartDates.Value || (old.isTrial() && !plan.Trial))
	faults := fault.Fields{}
	switch {
	case restarts:
		t.join(plan)
		t.restartDates()
	case joins:
		t.join(plan)
		t.keepDates(old, sent, now, faults)
	case sent.Plan.Set && plan == nil && old.Plan != nil:
		t.leavePlan()
	}
	if !restarts {
		// A date that waits is shown as null, so a null may be an echo as well as a wish for no end.
		const waits = "waits for the first activation, so null is ambiguous; send a date, or leave the field out"
		faults.AddIf(isNull(sent.ExpiresAt) && t.Waiting().Duration != "", "expires_at", waits)
		faults.AddIf(isNull(sent.UpdatesUntil) && t.Waiting().Updates != "", "updates_until", waits)
	}
	c.copyTo(&l)
	// A license that has a seat has had its first activation.
	if restarts && (plan.Starts == AtIssue || inUse) {
		l = l.Start(now)
	}
	return l, faults.Err()
}

func isNull(date field.Optional[*time.Time]) bool { return date.Set && date.Value == nil }

// copyTo replaces the fields of l that were sent, except for the plan. A date that was sent replaces the
// period that waited for a first activation.
func (c Change) copyTo(l *License) {
	t := l.Terms
	l.Name = c.Name.Or(l.Name)
	l.Domains = c.Domains.Or(l.Domains)
	waiting := t.Waiting()
	if c.Terms.ExpiresAt.Set {
		waiting.Duration = ""
	}
	if c.Terms.UpdatesUntil.Set {
		waiting.Updates = ""
	}
	t.wait(waiting)
	before := t.billedUntil()
	c.Terms.copyTo(t)
	if after := t.billedUntil(); after != nil && (before == nil || !after.Equal(*before)) {
		t.BillingDay = after.UTC().Day()
	}
}

// Start turns the periods that wait for a first activation into dates, counted from the given moment.
func (l License) Start(at time.Time) License {
	waiting := l.Terms.Unstarted
	if waiting == nil {
		return l
	}
	t := *l.Terms
	l.Terms = &t
	if t.ExpiresAt == nil {
		t.BillingDay = at.UTC().Day()
	}
	t.ExpiresAt = cmp.Or(waiting.Duration.termFrom(at), t.ExpiresAt)
	t.UpdatesUntil = cmp.Or(waiting.Updates.termFrom(at), t.UpdatesUntil)
	t.Unstarted = nil
	return l
}
