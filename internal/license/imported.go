package license

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// maxReadings is far above maxMeters, because a license keeps the counts of meters that it no longer has.
const maxReadings = 1000

// PlanPeriod stands, in the Unstarted of an imported row, for the period that the row's plan has.
const PlanPeriod Period = "plan"

// Imported is a license in an import, with its seats and its meter counts.
type Imported struct {
	Input Input `json:"-"`
	// Change is Input, once it has been checked.
	Change Change
	// A seat that has an ID comes from an export. It keeps its fingerprint, even if its plan now names seats
	// in another way.
	Seats     []Activation
	Counts    map[string]Count
	Unstarted *Unstarted
	TrialOf   string
	// Unlimited says that the license has no limit on seats, whatever its plan has.
	Unlimited bool
	// Continued marks a row that only adds seats to the license that has the same key and CreatedAt.
	Continued bool
	// The fields that a row may lack are left out of stored idempotency fingerprints.
	BillingDay  *int         `json:",omitzero"`
	Outstanding *Outstanding `json:",omitzero"`
	// Duration gives the expiry as a period from the license's creation.
	Duration Period `json:",omitzero"`
	// Activated says that the license has been activated, even if the row lists no seat.
	Activated bool `json:",omitzero"`
	// Unpaid says that a suspended license is so because none of its payments stands.
	Unpaid bool  `json:",omitzero"`
	Renews *bool `json:",omitzero"`
	// History is set for a row that holds history and no license.
	History *History `json:",omitzero"`
	// Exported marks a row that Keyward wrote.
	Exported bool `json:"-"`
	// Fault is set if the row could not be read.
	Fault *fault.Error
}

// Key returns the key of a row that has been checked.
func (im *Imported) Key() string { return im.Change.Terms.Key.Value }

// IsLicense reports whether the row counts as a license.
func (im *Imported) IsLicense() bool { return !im.Continued && im.History == nil }

func (im *Imported) check() error {
	if im.Fault != nil {
		return im.Fault
	}
	if im.History != nil {
		return im.History.check()
	}
	faults := fault.Fields{}
	im.Input.exported = im.Exported
	if field.Trim(im.Input.Name.Value) == "" {
		im.Input.Name.Set = false
	}
	if im.Exported || im.Continued {
		im.Input.Terms.Key.Value = StoredKey(im.Input.Terms.Key.Value)
	}
	im.Change = im.Input.check(faults)
	c := &im.Change
	faults.AddIf(!c.Terms.Key.Set, "key", "is required")
	if im.Continued {
		alone := slices.Equal(c.Fields(), []string{"created_at", "key"}) && len(im.Counts) == 0 && im.Duration == "" && im.Unstarted == nil && im.TrialOf == "" && !im.Unlimited &&
			im.BillingDay == nil && im.Outstanding == nil && !im.Activated && !im.Unpaid && im.Renews == nil
		faults.AddIf(!alone, "continued", "goes with key, created_at and activations alone")
	}
	// A row without a name gets one from its other fields. The key is never used, because names are shown
	// where keys must not be.
	c.Name = field.Some(cmp.Or(c.Name.Value, c.Terms.Email.Value, c.Terms.Reference.Value, "Imported license"))
	for i := range im.Seats {
		seatFaults := fault.Fields{}
		im.Seats[i].Seat = im.Seats[i].check(seatFaults)
		if len(seatFaults) > 0 {
			faults.Add("activations", fmt.Sprintf("entry %d: %s", i+1, seatFaults.Err()))
			break
		}
	}
	faults.AddIf(len(im.Counts) > maxReadings, "readings", fmt.Sprintf("must have at most %d entries", maxReadings))
	for name, count := range im.Counts {
		// A meter can be used up to its limit and its top-ups together.
		inRange := min(count.Used, count.TopUp) >= 0 && count.TopUp <= MaxAmount && count.Used <= 2*MaxAmount
		if clean, _ := field.Name(name); clean == "" || clean != name || !inRange {
			faults.Add("readings", "must give each meter's name a used from 0 to 2 × 10^15, and a top_up from 0 to 10^15")
			break
		}
		// A count does not reset before it has begun. The day allows for another server's clock.
		if time.Until(count.Since) > 24*time.Hour {
			faults.Add("readings", "must not have a since in the future")
			break
		}
	}
	faults.AddIf(im.Unpaid && !c.Terms.Suspended.Value, "unpaid", "goes with suspended")
	faults.AddIf(c.Terms.RestartDates.Set, "restart_dates", onlyWithPlanChange)
	faults.AddIf(im.BillingDay != nil && (*im.BillingDay < 1 || *im.BillingDay > 31), "billing_day", "must be from 1 to 31")
	if o := im.Outstanding; o != nil {
		faults.AddIf(o.Count < 1 || o.Count > math.MaxInt32 || o.Until.IsZero(), "outstanding_certificates", "must have a count from 1, and an until")
	}
	if waiting := im.Unstarted; waiting != nil {
		for _, period := range []*Period{&waiting.Duration, &waiting.Updates} {
			if *period != PlanPeriod {
				checkPeriod(period, "unstarted", time.Second, maxPeriod, faults)
			}
		}
	}
	checkPeriod(&im.Duration, "duration", time.Second, maxPeriod, faults)
	if im.Duration != "" {
		faults.AddIf(c.Terms.ExpiresAt.Value != nil, "duration", "cannot be given together with expires_at")
		faults.AddIf(im.Unstarted != nil && im.Unstarted.Duration != "", "duration", "cannot be given together with a term that has not started")
		faults.AddIf(!c.Terms.CreatedAt.Set, "duration", "counts from created_at, which is missing")
		c.Terms.ExpiresAt = field.Some(im.Duration.termFrom(c.Terms.CreatedAt.Value))
	}
	im.TrialOf = SeatName(optional(field.Name, "trial_of", im.TrialOf, faults))
	return faults.Err()
}

// Record returns what to store. The plan is the one that the row names, or nil. All seats are kept, even
// past the limit, though only the oldest up to the limit validate.
func (im *Imported) Record(plan *Plan, now time.Time) (Record, error) {
	r := Record{License: im.changeOn(plan).Issue(plan, now), Counts: im.Counts, Outstanding: im.Outstanding, Continued: im.Continued}
	// An export sorts licenses of the same age by id. Rising ids make it keep the order of the imported rows.
	r.ID = field.NextID(IDPrefix)
	r.Terms.TrialOf = im.TrialOf
	r.Terms.Unpaid = im.Unpaid
	r.Terms.Renews = im.Renews
	taken := make(map[string]bool, len(im.Seats))
	for _, a := range im.Seats {
		if a.Fingerprint == "" || (a.ID == "" && a.Domain != "") {
			named, err := r.Terms.Follows().NameSeat(a.Seat)
			if err != nil {
				return r, err
			}
			a.Seat = named
		}
		a.Fingerprint = SeatName(a.Fingerprint)
		if taken[a.Fingerprint] {
			continue
		}
		taken[a.Fingerprint] = true
		a.ID = field.NextID("act_")
		a.CreatedAt = cmp.Or(a.CreatedAt, now)
		a.LastSeenAt = cmp.Or(a.LastSeenAt, &now)
		r.Seats = append(r.Seats, a)
	}
	waiting := im.waiting(plan)
	im.wait(r.Terms, waiting)
	if im.Activated && r.Terms.Waiting().Duration != "" {
		return r, fault.Invalid("expires_at", "is required, because the license has been activated and its term must not start again")
	}
	// A license that has a seat has had its first activation, unless an export says that its term still waits.
	if len(r.Seats) > 0 && (!im.Exported || waiting == Unstarted{}) {
		r.License = r.Start(im.firstActivation(now))
	}
	if im.BillingDay != nil {
		r.Terms.BillingDay = *im.BillingDay
	}
	return r, nil
}

// changeOn returns the row's change for a license on the plan, which may be nil. Where the plan has no limit
// on seats there is none to lift, so only an export stores Unlimited there.
func (im *Imported) changeOn(plan *Plan) Change {
	c := im.Change
	if im.Unlimited && c.Terms.MaxActivations.Value == nil {
		c.Terms.MaxActivations = field.Some[*int](nil)
		c.Terms.UnlimitedActivations = field.Some(im.Exported || (plan != nil && plan.MaxActivations != nil))
	}
	return c
}

// CheckPlan refuses a row that leaves a period to a plan which has none, because the license would then have
// no end. The plan is the one that the row names, or nil.
func (im *Imported) CheckPlan(plan *Plan) error {
	if im.Unstarted == nil {
		return nil
	}
	waiting := im.waiting(plan)
	faults := fault.Fields{}
	faults.AddIf(im.Unstarted.Duration == PlanPeriod && waiting.Duration == "", "expires_at", "has not started, and no plan says how long the license lasts")
	faults.AddIf(im.Unstarted.Updates == PlanPeriod && waiting.Updates == "", "updates_until", "has not started, and no plan says how long updates last")
	return faults.Err()
}

// waiting returns the periods that the row says have not started. The plan may be nil.
func (im *Imported) waiting(plan *Plan) Unstarted {
	if im.Unstarted == nil {
		return Unstarted{}
	}
	if plan == nil {
		plan = &Plan{}
	}
	waiting := *im.Unstarted
	if waiting.Duration == PlanPeriod {
		waiting.Duration = plan.Duration
	}
	if waiting.Updates == PlanPeriod {
		waiting.Updates = plan.Updates
	}
	return waiting
}

// wait makes the given periods wait for the first activation, in place of the dates that a plan gave.
func (im *Imported) wait(t *Terms, periods Unstarted) {
	waiting := t.Waiting()
	if periods.Duration != "" {
		waiting.Duration = periods.Duration
		t.ExpiresAt = im.Change.Terms.ExpiresAt.Value
	}
	if periods.Updates != "" {
		waiting.Updates = periods.Updates
		t.UpdatesUntil = im.Change.Terms.UpdatesUntil.Value
	}
	t.wait(waiting)
}

// firstActivation returns when the oldest of the row's seats was taken. A seat without a time counts as
// taken now, and the result is also now if the row has no seats.
func (im *Imported) firstActivation(now time.Time) time.Time {
	first := now
	for i, a := range im.Seats {
		if taken := cmp.Or(a.CreatedAt, now); i == 0 || taken.Before(first) {
			first = taken
		}
	}
	return first
}
