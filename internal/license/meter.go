package license

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
)

const (
	maxMeters = 50
	// MaxAmount keeps every sum exact in a JavaScript number.
	MaxAmount = 1e15
)

// Resets is when a meter starts again from 0, in UTC.
type Resets string

// The periods of a meter.
const (
	Never   Resets = "never"
	Daily   Resets = "day"
	Monthly Resets = "month"
	// OnBillingDay is monthly, at the start of the license's billing day.
	OnBillingDay Resets = "billing_day"
)

// Meter is an allowance. The JSON names are those of the API, and a stored format.
type Meter struct {
	// Limit is nil only in a request that left it out.
	Limit *int `json:"limit"`
	// Resets may be empty in a license's own meter, which then resets as the plan's meter of that name does.
	Resets Resets `json:"resets,omitzero"`
}

// Meters are allowances by name.
type Meters map[string]Meter

// Period returns the start and the end of the current period. The end is nil for a meter that never
// resets.
func (m Meter) Period(billingDay int, now time.Time) (start time.Time, end *time.Time) {
	year, month, date := now.UTC().Date()
	switch m.Resets {
	case Daily:
		start = time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
		return start, new(start.AddDate(0, 0, 1))
	case Monthly:
		start = time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
		return start, new(start.AddDate(0, 1, 0))
	case OnBillingDay:
		today := time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
		start = onDay(today, 0, billingDay)
		if start.After(today) {
			start = onDay(today, -1, billingDay)
		}
		return start, new(onDay(start, 1, billingDay))
	default:
		return start, nil
	}
}

// Count is what a meter has counted since a moment. It no longer applies once a later period has begun.
type Count struct {
	Used  int       `json:"used"`
	Since time.Time `json:"since"`
	// TopUp is added to the meter's limit, for as long as the count applies.
	TopUp int `json:"top_up,omitzero"`
}

// Reading is a meter as it stands. The JSON names are those of the API, and a stored format.
type Reading struct {
	Used     int        `json:"used"`
	Limit    int        `json:"limit"`
	ResetsAt *time.Time `json:"resets_at"`
}

// Read returns the reading for a count.
func (m Meter) Read(c Count, billingDay int, now time.Time) Reading {
	start, end := m.Period(billingDay, now)
	if c.Since.Before(start) {
		c = Count{}
	}
	return Reading{Used: c.Used, Limit: *m.Limit + c.TopUp, ResetsAt: end}
}

// Usage is an amount to take from a meter, or to refund if it is negative. The
// JSON names are those of the API, and go into stored fingerprints.
type Usage struct {
	Meter  string `json:"meter"`
	Amount *int   `json:"amount"`
}

// MeterFor returns the meter that a usage counts on. It fails unless the license is active.
func (t *Terms) MeterFor(u Usage) (Meter, error) {
	if err := t.statusVerdict().Err(); err != nil {
		return Meter{}, err
	}
	m, ok := t.Effective().Meters[u.Meter]
	if !ok {
		return m, fault.Invalid("meter", "is not a meter of this license or its plan")
	}
	return m, nil
}

// check returns u normalised.
func (u Usage) check(faults fault.Fields) Usage {
	u.Meter = field.Trim(u.Meter)
	faults.AddIf(u.Meter == "", "meter", "is required")
	faults.AddIf(u.Amount == nil, "amount", "is required")
	faults.AddIf(u.Amount != nil && max(*u.Amount, -*u.Amount) > MaxAmount, "amount", "must be at most 10^15, or as much below 0")
	return u
}

// Use counts usage on one of a license's meters. An amount of 0 only reads the meter.
func (s Service) Use(ctx context.Context, req idempotency.Request, ref string, u Usage) (idempotency.Outcome[Reading], error) {
	faults := fault.Fields{}
	u = u.check(faults)
	return asAuthority(ctx, s, req, write("use", ref, u), faults, func(a Authority, req idempotency.Request) (Reading, error) {
		return a.Use(ctx, req, ref, u)
	})
}

// TopUp raises a meter's limit for its current period. A negative amount takes top-ups back.
func (s Service) TopUp(ctx context.Context, req idempotency.Request, ref string, u Usage) (idempotency.Outcome[Reading], error) {
	faults := fault.Fields{}
	u = u.check(faults)
	faults.AddIf(u.Amount != nil && *u.Amount == 0, "amount", "must not be 0")
	return asAuthority(ctx, s, req, write("top up", ref, u), faults, func(a Authority, req idempotency.Request) (Reading, error) {
		return a.TopUp(ctx, req, ref, u)
	})
}

func checkMeters(typed Meters, defaultResets Resets, faults fault.Fields) Meters {
	if len(typed) > maxMeters {
		faults.Add("meters", fmt.Sprintf("must have at most %d entries", maxMeters))
		return nil
	}
	checked := Meters{}
	for typedName, m := range typed {
		name, err := field.Name(typedName)
		_, twice := checked[name]
		switch {
		case err != nil:
			faults.Add("meters", "a name "+err.Error())
		case twice:
			faults.Add("meters", fmt.Sprintf("has %q twice", name))
		case m.Limit == nil || *m.Limit < 0 || *m.Limit > MaxAmount:
			faults.Add("meters", fmt.Sprintf("%q needs a limit from 0 to 10^15", name))
		}
		m.Resets = cmp.Or(m.Resets, defaultResets)
		if m.Resets != "" {
			m.Resets = oneOf("meters", m.Resets, faults, Never, Daily, Monthly, OnBillingDay)
		}
		checked[name] = m
	}
	return checked
}
