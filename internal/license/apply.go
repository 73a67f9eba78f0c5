package license

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
)

// Issue returns the license that a create makes. The plan is the one that c names, or nil if c names none.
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

// Apply returns l with the fields that c sets. The plan is the one that c names, or nil if c names none.
func (c Change) Apply(l License, plan *Plan, now time.Time) License {
	sent := c.Terms
	leaves := sent.Plan.Set && plan == nil
	joins := plan != nil && plan.ID != l.Terms.Follows().ID
	if leaves && l.Terms.Plan != nil {
		// Without its plan the license may need no activation. Start its dates now, or it would never expire.
		l = l.Start(now)
	}
	t := new(*l.Terms)
	l.Terms = t
	l.Name = c.Name.Or(l.Name)
	l.Domains = c.Domains.Or(l.Domains)

	var waiting Unstarted
	switch {
	case joins:
		t.Plan = plan
		t.Grace = plan.Grace
		t.ExpiresAt = nil
		t.UpdatesUntil = nil
		waiting = Unstarted{Duration: plan.Duration, Updates: plan.Updates}
	case leaves && t.Plan != nil:
		t.Plan = nil
	case t.Unstarted != nil:
		waiting = *t.Unstarted
	}
	if sent.Plan.Set && (joins || leaves) && !t.Follows().Trial {
		t.TrialOf = ""
	}
	// A date in the request replaces the plan's period. A null does so only when the license
	// joins a plan: at other times the null may just repeat what a GET showed for a waiting date.
	if sent.ExpiresAt.Set && (joins || sent.ExpiresAt.Value != nil) {
		waiting.Duration = ""
	}
	if sent.UpdatesUntil.Set && (joins || sent.UpdatesUntil.Value != nil) {
		waiting.Updates = ""
	}
	sent.copyTo(t)

	t.Unstarted = nil
	if waiting != (Unstarted{}) {
		t.Unstarted = &waiting
	}
	if joins && plan.Starts == AtIssue {
		return l.Start(now)
	}
	return l
}

// Start turns the periods that wait for a first activation into dates, counted from the given moment.
func (l License) Start(at time.Time) License {
	waiting := l.Terms.Unstarted
	if waiting == nil {
		return l
	}
	t := *l.Terms
	t.ExpiresAt = cmp.Or(waiting.Duration.from(at), t.ExpiresAt)
	t.UpdatesUntil = cmp.Or(waiting.Updates.from(at), t.UpdatesUntil)
	t.Unstarted = nil
	l.Terms = &t
	return l
}
