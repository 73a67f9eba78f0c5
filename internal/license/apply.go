package license

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
)

// Issue returns the license that a create makes. The plan is the one that c names, if any.
func (c Change) Issue(plan *Plan, now time.Time) License {
	t := &Terms{Status: Active, Metadata: jsontext.Value("{}")}
	if c.Terms.Suspended.Value {
		t.Status = Suspended
	}
	issued := cmp.Or(c.Terms.CreatedAt.Value, now)
	blank := License{ID: field.NewID(IDPrefix), Key: c.Terms.Key.Value, Domains: []string{}, CreatedAt: issued, Terms: t}
	if blank.Key == "" {
		blank.Key = NewKey()
	}
	return c.Apply(blank, plan, issued)
}

// Apply returns l with the fields that c sets. The plan is the one that c names, if any.
func (c Change) Apply(l License, plan *Plan, now time.Time) License {
	if c.Terms.Plan.Set && plan == nil && l.Terms.Plan != nil {
		l = l.Start(now) // without its plan it may need no activation, and so would never expire
	}
	t, sent := *l.Terms, c.Terms
	l.Name, l.Domains, l.Terms = c.Name.Or(l.Name), c.Domains.Or(l.Domains), &t

	joins := plan != nil && plan.ID != t.Follows().ID
	var waiting Unstarted
	switch {
	case joins:
		t.Plan, t.Grace, t.ExpiresAt, t.UpdatesUntil = plan, plan.Grace, nil, nil
		waiting = Unstarted{Duration: plan.Duration, Updates: plan.Updates}
	case sent.Plan.Set && plan == nil && t.Plan != nil:
		t.Plan = nil
	case t.Unstarted != nil:
		waiting = *t.Unstarted
	}
	if sent.Plan.Set && (joins || plan == nil) && !t.Follows().Trial {
		t.TrialOf = ""
	}
	// A date of the request's own wins. But a null that only repeats what a GET showed is none.
	if sent.ExpiresAt.Set && (joins || sent.ExpiresAt.Value != nil) {
		waiting.Duration = ""
	}
	if sent.UpdatesUntil.Set && (joins || sent.UpdatesUntil.Value != nil) {
		waiting.Updates = ""
	}
	t.ExpiresAt, t.UpdatesUntil, t.Grace = sent.ExpiresAt.Or(t.ExpiresAt), sent.UpdatesUntil.Or(t.UpdatesUntil), sent.Grace.Or(t.Grace)
	t.MaxActivations, t.Entitlements, t.Meters = sent.MaxActivations.Or(t.MaxActivations), sent.Entitlements.Or(t.Entitlements), sent.Meters.Or(t.Meters)
	t.Email, t.Reference, t.Metadata = sent.Email.Or(t.Email), sent.Reference.Or(t.Reference), sent.Metadata.Or(t.Metadata)

	if t.Unstarted = nil; waiting != (Unstarted{}) {
		t.Unstarted = &waiting
	}
	if joins && plan.Starts == AtIssue {
		return l.Start(now)
	}
	return l
}

// Start returns l with the dates that were waiting counted from a moment.
func (l License) Start(at time.Time) License {
	if waiting := l.Terms.Unstarted; waiting != nil {
		t := *l.Terms
		t.ExpiresAt, t.UpdatesUntil = cmp.Or(waiting.Duration.from(at), t.ExpiresAt), cmp.Or(waiting.Updates.from(at), t.UpdatesUntil)
		t.Unstarted, l.Terms = nil, &t
	}
	return l
}
