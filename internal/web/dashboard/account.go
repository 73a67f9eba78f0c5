package dashboard

import (
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/provider/tuning"
)

// setting is one of an account's overrides, as a form has it.
type setting struct {
	Name, Label string
	// Text is "" unless the override is set.
	Text string
	set  func(typed string) error
}

func settingAt[T any](value **T, name, label, expected string) setting {
	s := setting{Name: name, Label: label}
	if *value != nil {
		encoded, _ := json.Marshal(*value)
		s.Text = strings.Trim(string(encoded), `"`)
	}
	s.set = func(typed string) error {
		if *value = nil; typed == "" {
			return nil
		}
		if _, err := strconv.Atoi(typed); err != nil {
			typed = strconv.Quote(strings.ReplaceAll(typed, " ", ""))
		}
		if json.Unmarshal([]byte(typed), value) != nil {
			return errors.New("must be " + expected)
		}
		return nil
	}
	return s
}

// settingsOf returns settings that change o.
func settingsOf(o *tuning.Overrides) []setting {
	const number, duration = "a whole number", "a duration, such as 30s or 5m"
	b := &o.Breaker
	return []setting{
		settingAt(&o.Timeout, "timeout", "Time for one attempt", duration),
		settingAt(&o.Attempts, "attempts", "Attempts", number),
		settingAt(&o.MaxWait, "max_wait", "Longest wait between attempts", duration),
		settingAt(&o.Rate, "rate", "Calls a second (0 for no limit)", number),
		settingAt(&o.Bulkhead, "bulkhead", "Calls at once", number),
		settingAt(&o.CacheTTL, "cache_ttl", "A list stays fresh for", duration),
		settingAt(&b.Failures, "breaker.failures", "Breaker: failures in a row", number),
		settingAt(&b.Window, "breaker.window", "Breaker: window", "a number of calls, or "+duration),
		settingAt(&b.MinCalls, "breaker.min_calls", "Breaker: fewest calls to judge", number),
		settingAt(&b.FailureRate, "breaker.failure_rate", "Breaker: % of calls that fail", number),
		settingAt(&b.SlowCall, "breaker.slow_call", "Breaker: a call is slow from", duration),
		settingAt(&b.SlowRate, "breaker.slow_rate", "Breaker: % of calls that are slow", number),
		settingAt(&b.OpenFor, "breaker.open_for", "Breaker: stays open for", duration),
		settingAt(&b.Probes, "breaker.probes", "Breaker: probes", number),
		settingAt(&b.ProbeFailureRate, "breaker.probe_failure_rate", "Breaker: % of probes that may fail", number),
	}
}

func (d dashboard) account(v *visit) (tuning.Account, tuning.Settings, error) {
	account, err := tuning.AccountOf(v.consumer.Account.ID, v.consumer.Account.Provider, v.consumer.ID)
	if err != nil {
		return account, tuning.Settings{}, err
	}
	settings, err := d.Tuning.Get(v.Context(), account)
	return account, settings, err
}

func (d dashboard) showAccount(v *visit) error {
	_, settings, err := d.account(v)
	if err != nil {
		return err
	}
	sharing, err := d.Consumers.OnAccounts(v.Context(), []string{v.consumer.Account.ID})
	if err != nil {
		return err
	}
	return render(v, "account", "Provider", struct {
		Own, InForce []setting
		Held         bool
		Others       int
	}{settingsOf(&settings.Overrides), settingsOf(&settings.InForce), settings.Held, len(sharing) - 1})
}

func (d dashboard) tuneAccount(v *visit) (outcome, error) {
	account, settings, err := d.account(v)
	if err != nil || v.untouched() {
		return nothingChanged(v.base() + "/provider"), err
	}
	faults := fault.Fields{}
	for _, s := range settingsOf(&settings.Overrides) {
		if v.overtaken(s.Name, s.Text) {
			return outcome{}, fault.New(fault.PreconditionFailed, "a setting has changed")
		} else if v.changed(s.Name) {
			faults.Check(s.Name, s.set(v.posted(s.Name)))
		}
	}
	if err = faults.Err(); err == nil {
		_, err = d.Tuning.Put(v.Context(), account, settings.Overrides)
	}
	return done(v.base()+"/provider", "The account's settings were saved."), err
}

func (d dashboard) checkAccount(v *visit) (outcome, error) {
	if v.unusable != nil {
		return outcome{}, v.unusable
	}
	works, sites, err := v.licenses.Check(v.Context())
	if err == nil && !works {
		err = fault.New(fault.ProviderAuthFailed, "%s rejects the token; replace it under Settings", v.consumer.Account.Provider)
	}
	return done(v.base()+"/provider", "The token works, and sees %s.", several(sites, "site")), err
}

func (d dashboard) holdAccount(hold bool) action {
	return func(v *visit) (outcome, error) {
		account, _, err := d.account(v)
		if err != nil {
			return outcome{}, err
		}
		if hold && !v.confirmed() {
			return outcome{}, question{
				"Hold this account?",
				"No replica calls the provider for it until you reset it. Its writes fail or wait in the queue, and its reads get the last good list.", "Hold",
			}
		}
		if _, err = d.Tuning.Hold(v.Context(), account, hold); hold {
			return done(v.base()+"/provider", "The account is held."), err
		}
		return done(v.base()+"/provider", "The account is not held, and its breaker is closed."), err
	}
}
