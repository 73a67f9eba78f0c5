package license

import (
	"cmp"
	"time"

	"keyward/internal/fault"
)

// This file decides what becomes of a license's terms when its plan changes.

func (t *Terms) isTrial() bool { return t.TrialOf != "" || t.Follows().Trial }

// join puts the license on a plan, and leaves its dates alone. An own seat limit that only repeated the
// old plan's limit is dropped, so that the new plan's limit applies.
func (t *Terms) join(plan *Plan) {
	own := t.MaxActivations
	if old := t.Follows().MaxActivations; own != nil && old != nil && *own == *old {
		t.MaxActivations = nil
	}
	if t.Follows().MaxActivations == nil && t.TrialOf == "" {
		t.UnlimitedActivations = false
	}
	if !plan.Trial {
		t.TrialOf = ""
	}
	t.Plan = plan
}

// leavePlan takes the license off its plan. It keeps its dates, and the seat limit becomes its own.
func (t *Terms) leavePlan() {
	t.MaxActivations = t.SeatLimit()
	t.TrialOf = ""
	t.Plan = nil
}

// restartDates replaces the dates with the plan's periods, which License.Start then turns into dates.
func (t *Terms) restartDates() {
	t.Grace = t.Plan.Grace
	t.ExpiresAt = nil
	t.UpdatesUntil = nil
	t.wait(Unstarted{Duration: t.Plan.Duration, Updates: t.Plan.Updates})
}

// keepDates carries the time that was paid for over to the plan that the license has just joined. A date
// for which the plan has no period is cleared. If the plan needs a date that the license lacks, the
// request must give it.
func (t *Terms) keepDates(old *Terms, sent TermsChange, now time.Time, faults fault.Fields) {
	const needed = "is required, since the license has no such date to keep on this plan; or else restart the dates (restart_dates)"
	waiting := old.Waiting()
	switch {
	case t.Plan.Updates == "":
		t.UpdatesUntil = nil
		waiting.Updates = ""
	case t.UpdatesUntil == nil && waiting.Updates == "":
		// The license covered every release for as long as it lasted, so its updates end with that term.
		t.UpdatesUntil = cmp.Or(sent.ExpiresAt.Value, old.ExpiresAt)
		if t.UpdatesUntil == nil {
			waiting.Updates = waiting.Duration
		}
		faults.AddIf(t.UpdatesUntil == nil && waiting.Updates == "" && !sent.UpdatesUntil.Set, "updates_until", needed)
	}
	if t.Plan.Duration == "" {
		t.ExpiresAt = nil
		waiting.Duration = ""
	} else {
		canWait := waiting.Duration != "" && t.Plan.Starts == AtFirstActivation
		faults.AddIf(t.ExpiresAt == nil && !canWait && !sent.ExpiresAt.Set, "expires_at", needed)
	}
	// Leaving a trial plan restarts the dates, so a paid term that moved onto one would be lost.
	faults.AddIf(t.Plan.Trial && !old.isTrial() && !sent.ExpiresAt.Set, "plan",
		"is a trial, which cannot keep paid time; send expires_at, or restart the dates (restart_dates)")
	t.wait(waiting)

	// Past the expiry, another grace would revive the license or cut it off.
	expiry := sent.ExpiresAt.Or(t.ExpiresAt)
	if old.Grace == old.Follows().Grace && (expiry == nil || expiry.After(now)) {
		t.Grace = t.Plan.Grace
	}
}
