package seller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// The functions here put into words the effects of a form that the user must agree to first.

func confirmEffects(title string, effects []string) ui.Confirmation {
	return ui.Confirmation{Title: title, Detail: strings.Join(effects, " "), Button: "Save"}
}

// fromTo returns a sentence about a value that changes, or nothing if the value stays.
func fromTo(what, before, after string) []string {
	if before == after {
		return nil
	}
	return []string{fmt.Sprintf("%s changes from %s to %s.", what, before, after)}
}

// endText describes a date, which may still be a period that waits for the first activation.
func endText(date *time.Time, waiting license.Period) string {
	switch {
	case date != nil:
		return ui.Timestamp(*date)
	case waiting != "":
		return ui.PeriodText(waiting) + " after the first activation"
	}
	return "never"
}

func periodOr(p license.Period, none string) string { return cmp.Or(ui.PeriodText(p), none) }

func seatsText(limit *int) string { return cmp.Or(ui.LimitText(limit), "unlimited") }

// lost returns a sentence about the names that before has and after lacks, or nothing.
func lost[V any](what string, before, after map[string]V) []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(name string) bool {
		_, kept := after[name]
		return kept
	})
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The license loses these %s: %s.", what, strings.Join(names, ", "))}
}

// licenseEffects tells of each change to a license's dates, seats and product, of what a change of plan
// takes away, and of the loss of its last domain.
func licenseEffects(p license.Preview) []string {
	before := p.Before.Terms
	after := p.After.Terms
	effects := slices.Concat(
		fromTo("The expiry", endText(before.ExpiresAt, before.Waiting().Duration), endText(after.ExpiresAt, after.Waiting().Duration)),
		fromTo("The grace", periodOr(before.Grace, "none"), periodOr(after.Grace, "none")),
		fromTo("The end of updates", endText(before.UpdatesUntil, before.Waiting().Updates), endText(after.UpdatesUntil, after.Waiting().Updates)),
		fromTo("The number of seats", seatsText(before.SeatLimit()), seatsText(after.SeatLimit())),
		fromTo("The product", cmp.Or(before.Follows().Product, "none"), cmp.Or(after.Follows().Product, "none")),
	)
	if before.Follows().ID != after.Follows().ID {
		effects = append(effects, lost("entitlements", before.Effective().Entitlements, after.Effective().Entitlements)...)
		effects = append(effects, lost("meters", before.Effective().Meters, after.Effective().Meters)...)
	}
	if p.SeatsFreed > 0 {
		which := "newest first"
		if before.Follows().SeatBy != after.Follows().SeatBy {
			which = "since seats will go by " + string(after.Follows().SeatBy)
		}
		effects = append(effects, fmt.Sprintf("This frees %s in use, %s.", ui.Plural(p.SeatsFreed, "seat"), which))
	}
	if len(p.Before.Domains) > 0 && len(p.After.Domains) == 0 {
		effects = append(effects, "The license becomes valid on any domain.")
	}
	return effects
}

// planEffects tells of the changes to a plan that take seats away, and of limits that an emptied field lifts.
func planEffects(before, after license.Plan) (effects []string) {
	seats := fromTo("The number of seats", seatsText(before.MaxActivations), seatsText(after.MaxActivations))
	switch {
	case after.MaxActivations == nil:
		effects = seats
	case before.MaxActivations == nil || *after.MaxActivations < *before.MaxActivations:
		effects = slices.Concat(seats, []string{"A license that has more in use loses its newest seats."})
	}
	if before.SeatBy != after.SeatBy {
		effects = append(effects, fmt.Sprintf("Seats will go by %s, so every installation has to activate again.", after.SeatBy))
	}
	if after.Duration == "" {
		effects = append(effects, fromTo("For licenses that join, the term", periodOr(before.Duration, "for ever"), "for ever")...)
	}
	if after.Updates == "" {
		effects = append(effects, fromTo("For licenses that join, the time of updates", periodOr(before.Updates, "for ever"), "for ever")...)
	}
	return effects
}

// pastDates tells of the dates of a new license that have passed already.
func pastDates(t license.TermsChange, now time.Time) (effects []string) {
	if date := t.ExpiresAt.Value; date != nil && date.Before(now) {
		effects = append(effects, "The expiry, "+ui.Timestamp(*date)+", has passed.")
	}
	if date := t.UpdatesUntil.Value; date != nil && date.Before(now) {
		effects = append(effects, "The end of updates, "+ui.Timestamp(*date)+", has passed.")
	}
	return effects
}
