package license

import (
	"bytes"
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/field"
)

// This file decides what a row of an import changes in the stored license that has its key.

// Amend returns the stored license with the values that the row gives, by the rules of Change.Apply. The plan
// is the one that the row names, or nil. inUse says whether the license has a seat. The result shows what
// differs even if there is an error.
//
// Seats, meter counts and outstanding certificates change with use, so Amend neither compares nor sets them.
func (im *Imported) Amend(stored License, plan *Plan, inUse bool, now time.Time) (License, error) {
	old := stored.Terms
	l := stored
	l.Terms = new(*old)
	follows := old.Plan
	if im.Change.Terms.Plan.Set {
		follows = plan
	}
	c := im.changeOn(follows)
	c.Name.Set = im.Input.Name.Set // A name that was made up for the row is not one that it gives.
	if im.Exported {
		c.Terms = c.Terms.withAllRights()
	}
	l.CreatedAt = c.Terms.CreatedAt.Or(l.CreatedAt)

	// A period that waits in the row may have started since. Then the stored date is right.
	waiting := im.waiting(plan)
	if waiting.Duration != "" && c.Terms.ExpiresAt.Value == nil {
		c.Terms.ExpiresAt.Set = false
	}
	if waiting.Updates != "" && c.Terms.UpdatesUntil.Value == nil {
		c.Terms.UpdatesUntil.Set = false
	}
	if old.ExpiresAt != nil && old.Waiting().Duration == "" {
		waiting.Duration = ""
	}
	if old.UpdatesUntil != nil && old.Waiting().Updates == "" {
		waiting.Updates = ""
	}

	if follows != nil && (follows.ID != old.Follows().ID || !l.CreatedAt.Equal(stored.CreatedAt)) {
		l.recountDates(stored, follows, c.Terms)
	}
	l, err := c.Apply(l, plan, inUse, now)
	im.wait(l.Terms, waiting)
	stillWaits := im.Exported && len(im.Seats) > 0 && waiting != Unstarted{}
	if inUse && !stillWaits && l.Terms.Waiting() != old.Waiting() {
		l = l.Start(im.firstActivation(now))
	}
	if c.Terms.CreatedAt.Set && l.Terms.BillingDay != old.BillingDay {
		l.Terms.BillingDay = 0 // As in Change.Issue, the day of issue is the better guide to an imported date.
	}
	if im.BillingDay != nil && !sameTime(l.Terms.billedUntil(), old.billedUntil()) {
		l.Terms.BillingDay = *im.BillingDay
	}
	if c.Terms.Suspended.Set {
		l.Terms.Status = Active
	}
	if c.Terms.Suspended.Or(old.Status == Suspended) {
		l.Terms.Status = Suspended
	}
	l.Terms.Unpaid = l.Terms.Unpaid || im.Unpaid
	l.Terms.Renews = cmp.Or(im.Renews, old.Renews)
	return l, err
}

// withAllRights is for a row of an export, which leaves out a suspension, a seat limit, entitlements and meters
// only if the license has none.
func (t TermsChange) withAllRights() TermsChange {
	t.Suspended.Set = true
	t.MaxActivations.Set = true
	t.Entitlements = field.Some(t.Entitlements.Or(Entitlements{}))
	t.Meters = field.Some(t.Meters.Or(Meters{}))
	return t
}

// recountDates is for a row that corrects the plan or the creation, and leaves a date to the plan. The license
// gets the date of a new import, if its own is still the one that it was issued with, or if it joins the plan
// without one. A date that has been renewed or changed since is kept.
func (l License) recountDates(stored License, plan *Plan, sent TermsChange) {
	t := l.Terms
	joins := plan.ID != t.Follows().ID
	first := Change{}.Issue(t.Plan, stored.CreatedAt).Terms
	issued := Change{}.Issue(plan, l.CreatedAt).Terms
	waiting := t.Waiting()

	unchanged := sameTime(t.ExpiresAt, first.ExpiresAt) && waiting.Duration == first.Waiting().Duration
	lacking := t.ExpiresAt == nil && waiting.Duration == ""
	if !sent.ExpiresAt.Set && (unchanged || (joins && lacking)) {
		t.ExpiresAt = issued.ExpiresAt
		waiting.Duration = issued.Waiting().Duration
	}
	unchanged = sameTime(t.UpdatesUntil, first.UpdatesUntil) && waiting.Updates == first.Waiting().Updates
	lacking = t.UpdatesUntil == nil && waiting.Updates == ""
	if !sent.UpdatesUntil.Set && (unchanged || (joins && lacking)) {
		t.UpdatesUntil = issued.UpdatesUntil
		waiting.Updates = issued.Waiting().Updates
	}
	if t.Plan == nil {
		t.Grace = cmp.Or(t.Grace, issued.Grace)
	}
	t.wait(waiting)
}

func sameTime(a, b *time.Time) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Equal(*b)
}

// AuditedInImport is Audited with the fields that only an import can change.
func (l License) AuditedInImport() jsontext.Value {
	return encode(struct {
		ownFields
		CreatedAt time.Time  `json:"created_at"`
		Unstarted *Unstarted `json:"unstarted,omitzero"`
	}{ownFields: l.auditedFields(), CreatedAt: l.CreatedAt.UTC(), Unstarted: l.Terms.Unstarted})
}

// Amendments names the fields in which l, a result of Amend, differs from the stored license.
func (l License) Amendments(stored License) []string {
	before := stored.AuditedInImport()
	after := l.AuditedInImport()
	if bytes.Equal(before, after) {
		return nil
	}
	// Metadata keeps the order that it was sent in, which a CSV file does not. Both values are valid JSON.
	_ = before.Format(jsontext.ReorderRawObjects(true))
	_ = after.Format(jsontext.ReorderRawObjects(true))
	return differences(before, after)
}
