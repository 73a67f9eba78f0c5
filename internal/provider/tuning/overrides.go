// Package tuning keeps what admins have set and ordered for single accounts, and
// brings it to every replica.
package tuning

import (
	"bytes"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/provider/policy"
)

// Overrides replace some of the defaults. The JSON names are those of the API, and a stored format.
type Overrides struct {
	Timeout  *Duration `json:"timeout,omitzero"`
	Attempts *int      `json:"attempts,omitzero"`
	MaxWait  *Duration `json:"max_wait,omitzero"`
	Rate     *int      `json:"rate,omitzero"`
	Bulkhead *int      `json:"bulkhead,omitzero"`
	CacheTTL *Duration `json:"cache_ttl,omitzero"`
	Breaker  Breaker   `json:"breaker,omitzero"`
}

// Breaker is the Overrides of an account's breaker.
type Breaker struct {
	Failures         *int      `json:"failures,omitzero"`
	Window           *Window   `json:"window,omitzero"`
	MinCalls         *int      `json:"min_calls,omitzero"`
	FailureRate      *int      `json:"failure_rate,omitzero"`
	SlowCall         *Duration `json:"slow_call,omitzero"`
	SlowRate         *int      `json:"slow_rate,omitzero"`
	OpenFor          *Duration `json:"open_for,omitzero"`
	Probes           *int      `json:"probes,omitzero"`
	ProbeFailureRate *int      `json:"probe_failure_rate,omitzero"`
}

// Duration is written as in the environment.
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(field.Trim(string(text)))
	*d = Duration(parsed)
	return err
}

// Window is a number of calls, or a duration.
type Window policy.Window

// MarshalJSON implements json.Marshaler.
func (w Window) MarshalJSON() ([]byte, error) {
	if w.Calls > 0 {
		return json.Marshal(w.Calls)
	}
	return json.Marshal(Duration(w.Span))
}

// UnmarshalJSON implements json.Unmarshaler.
func (w *Window) UnmarshalJSON(value []byte) error {
	return (*policy.Window)(w).UnmarshalText(bytes.Trim(value, `" `))
}

// fieldsOf returns Overrides that point into a, so that a copy through them changes it.
func fieldsOf(a *policy.Account) Overrides {
	b := &a.Breaker
	return Overrides{
		(*Duration)(&a.Budget.Attempt), &a.Budget.Attempts, (*Duration)(&a.Budget.MaxWait), &a.Rate, &a.Bulkhead, (*Duration)(&a.CacheTTL),
		Breaker{
			&b.Failures, (*Window)(&b.Window), &b.MinCalls, &b.FailureRate, (*Duration)(&b.SlowCall), &b.SlowRate,
			(*Duration)(&b.OpenFor), &b.Probes, &b.ProbeFailureRate,
		},
	}
}

// over returns the defaults with o's fields in their place.
func (o Overrides) over(defaults policy.Account) policy.Account {
	// Decoding sets the fields that are present and leaves the rest. It cannot fail on what was just encoded.
	encoded, _ := json.Marshal(o)
	_ = json.Unmarshal(encoded, new(fieldsOf(&defaults)))
	return defaults
}

// check holds an account to the ranges of the settings, and to the deployment's call budget,
// from which every lease is derived.
func check(a, defaults policy.Account) error {
	const many, ms, day = 100_000_000, time.Millisecond, 24 * time.Hour
	faults, b := fault.Fields{}, a.Breaker
	within(faults, "timeout", a.Budget.Attempt, ms, time.Hour)
	within(faults, "attempts", a.Budget.Attempts, 1, 20)
	within(faults, "max_wait", a.Budget.MaxWait, 0, time.Hour)
	if sum, budget := a.Budget.Call(), defaults.Budget.Call(); len(faults) == 0 && sum > budget {
		faults.Add("timeout", fmt.Sprintf("%d × %gs and %d × max_wait %gs make %gs, which is more than this deployment's call budget of %gs",
			a.Budget.Attempts, a.Budget.Attempt.Seconds(), a.Budget.Attempts-1, a.Budget.MaxWait.Seconds(), sum.Seconds(), budget.Seconds()))
	}
	within(faults, "rate", a.Rate, 0, many)
	within(faults, "bulkhead", a.Bulkhead, 1, many)
	within(faults, "cache_ttl", a.CacheTTL, ms, max(day, defaults.CacheTTL))
	within(faults, "breaker.failures", b.Failures, 1, many)
	within(faults, "breaker.min_calls", b.MinCalls, 1, many)
	within(faults, "breaker.failure_rate", b.FailureRate, 1, 100)
	within(faults, "breaker.slow_call", b.SlowCall, ms, day)
	within(faults, "breaker.slow_rate", b.SlowRate, 1, 100)
	within(faults, "breaker.open_for", b.OpenFor, ms, day)
	within(faults, "breaker.probes", b.Probes, 1, many)
	within(faults, "breaker.probe_failure_rate", b.ProbeFailureRate, 0, 100)
	return faults.Err()
}

func within[N int | time.Duration](faults fault.Fields, name string, n, least, most N) {
	faults.AddIf(n < least || n > most, name, fmt.Sprintf("must be from %v to %v", least, most))
}
