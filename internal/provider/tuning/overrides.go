// Package tuning stores the provider settings and holds that admins set for single accounts. Every
// replica polls for them and keeps a copy in memory.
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

// Overrides holds the settings in which an account differs from the defaults. A nil field keeps its
// default. The JSON names are used in the API and in Postgres, so they must not change.
type Overrides struct {
	Timeout  *Duration `json:"timeout,omitzero"`
	Attempts *int      `json:"attempts,omitzero"`
	MaxWait  *Duration `json:"max_wait,omitzero"`
	Rate     *int      `json:"rate,omitzero"`
	Bulkhead *int      `json:"bulkhead,omitzero"`
	CacheTTL *Duration `json:"cache_ttl,omitzero"`
	Breaker  Breaker   `json:"breaker,omitzero"`
}

// Breaker holds the overrides for an account's circuit breaker.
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

// Duration is a time.Duration that is written in JSON as in an environment variable, such as "30s".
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

// fieldsOf returns Overrides whose fields point at the fields of a. Writing through those pointers
// changes a.
func fieldsOf(a *policy.Account) Overrides {
	b := &a.Breaker
	return Overrides{
		Timeout:  (*Duration)(&a.Budget.Attempt),
		Attempts: &a.Budget.Attempts,
		MaxWait:  (*Duration)(&a.Budget.MaxWait),
		Rate:     &a.Rate,
		Bulkhead: &a.Bulkhead,
		CacheTTL: (*Duration)(&a.CacheTTL),
		Breaker: Breaker{
			Failures:         &b.Failures,
			Window:           (*Window)(&b.Window),
			MinCalls:         &b.MinCalls,
			FailureRate:      &b.FailureRate,
			SlowCall:         (*Duration)(&b.SlowCall),
			SlowRate:         &b.SlowRate,
			OpenFor:          (*Duration)(&b.OpenFor),
			Probes:           &b.Probes,
			ProbeFailureRate: &b.ProbeFailureRate,
		},
	}
}

// applyTo returns a copy of defaults in which the fields that o sets are replaced. Unless o sets the
// attempts, they are lowered until they fit the deployment's call budget, or until one is left.
func (o Overrides) applyTo(defaults policy.Account) policy.Account {
	a := defaults
	// A round trip through JSON copies exactly the fields that are set. It cannot fail, because it
	// decodes the type that it has just encoded.
	encoded, _ := json.Marshal(o)
	_ = json.Unmarshal(encoded, new(fieldsOf(&a)))
	for o.Attempts == nil && a.Budget.Attempts > 1 && a.Budget.Call() > defaults.Budget.Call() {
		a.Budget.Attempts--
	}
	return a
}

// check validates an account's settings. Each must be in its range. Together they must fit the
// deployment's call budget, because the length of every lease is derived from that budget.
func check(a, defaults policy.Account) error {
	const (
		many = 100_000_000
		ms   = time.Millisecond
		day  = 24 * time.Hour
	)
	faults := fault.Fields{}
	b := a.Breaker
	within(faults, "timeout", a.Budget.Attempt, ms, time.Hour)
	within(faults, "attempts", a.Budget.Attempts, 1, 20)
	within(faults, "max_wait", a.Budget.MaxWait, 0, time.Hour)
	sum := a.Budget.Call()
	budget := defaults.Budget.Call()
	switch {
	case len(faults) > 0 || sum <= budget:
	case a.Budget.Attempts == 1:
		faults.Add("timeout", fmt.Sprintf("%gs is more than this deployment's call budget of %gs, even with one attempt", sum.Seconds(), budget.Seconds()))
	default:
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
