package transfer

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"keyward/internal/license"
)

// The name of a period's field is one of these prefixes and a unit.
const (
	fromCreation   = "valid_"
	fromActivation = "unstarted_"
)

// isoPeriod matches a period that carries its own unit, such as P1Y.
var isoPeriod = regexp.MustCompile(`^P(\d{1,3}Y)?(\d{1,4}M)?(\d{1,4}W)?(\d{1,5}D)?(T(\d{1,6}H)?(\d{1,8}M)?(\d{1,9}S)?)?$`)

func isPeriod(to string) bool {
	return strings.HasPrefix(to, fromCreation) || strings.HasPrefix(to, fromActivation)
}

// periodFields returns the fields for a column that says how long a license lasts.
func periodFields() []csvField {
	var fields []csvField
	for unit, layout := range map[string]string{"seconds": "PT%dS", "hours": "PT%dH", "days": "P%dD", "months": "P%dM", "years": "P%dY"} {
		for _, start := range []string{fromCreation, fromActivation} {
			fields = append(fields, csvField{
				name: start + unit,
				read: func(d *draft, cell string) error { return d.setPeriod(cell, layout, start == fromActivation) },
			})
		}
	}
	return fields
}

func (d *draft) setPeriod(cell, layout string, waits bool) error {
	if unlimited(cell) {
		return nil
	}
	if n, err := strconv.Atoi(wholeNumber(cell)); err == nil {
		cell = fmt.Sprintf(layout, n)
		if layout == "PT%dS" && n > 999_999_999 {
			// A period takes numbers of up to nine digits.
			cell = fmt.Sprintf("P%dDT%dS", n/86400, n%86400)
		}
	}
	period := license.Period(cell)
	switch {
	case !isoPeriod.MatchString(cell) || period.Length() <= 0:
		return errors.New("must be a whole number from 1 without a unit, or Unlimited")
	case d.period != "" && d.period != period:
		return errors.New("differs from the row's other period")
	}
	d.period = period
	d.periodWaits = d.periodWaits || waits
	return nil
}

// applyPeriod turns the row's period into an expiry, or into a term that waits for the first activation.
// An expiry in the row wins, because it includes any renewals.
func (d *draft) applyPeriod() error {
	leftToPlan := d.waiting.Duration == license.PlanPeriod
	switch {
	case d.ExpiresAt.Value != nil:
	case d.period != "" && (leftToPlan || (d.periodWaits && d.waiting.Duration == "")):
		d.waiting.Duration = d.period
		d.ExpiresAt.Set = true
	case leftToPlan && d.Plan.Value == "":
		return errors.New("the license has not started, and nothing says how long it lasts; give --plan, or --map COLUMN=unstarted_days")
	case d.period == "" || d.waiting.Duration != "":
	case d.CreatedAt.Value == nil:
		return errors.New("the period counts from the creation, but the row has no created_at")
	default:
		d.Duration = d.period
		d.ExpiresAt.Set = false
	}
	if d.waiting.Duration != "" && (d.Activated || len(d.seats) > 0) {
		return errors.New("the license has been activated, so its term has started; give it an expiry")
	}
	if d.waiting != (license.Unstarted{}) {
		d.Unstarted = &d.waiting
	}
	return nil
}

// expiry returns when the license expires, or nil if it has no date.
func (d *draft) expiry() *time.Time {
	if d.Duration != "" {
		return new(d.Duration.After(*d.CreatedAt.Value))
	}
	return d.ExpiresAt.Value
}
