package operator

import (
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/provider/tuning"
	"keyward/internal/web/dashboard/ui"
)

// setting is one of a provider account's overrides, as the form shows it.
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
		*value = nil
		if typed == "" {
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

// settingsOf returns the form's settings. Their set functions write to o.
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
		settingAt(&b.MinCalls, "breaker.min_calls", "Breaker: fewest calls before it can open", number),
		settingAt(&b.FailureRate, "breaker.failure_rate", "Breaker: % of calls that fail", number),
		settingAt(&b.SlowCall, "breaker.slow_call", "Breaker: a call is slow from", duration),
		settingAt(&b.SlowRate, "breaker.slow_rate", "Breaker: % of calls that are slow", number),
		settingAt(&b.OpenFor, "breaker.open_for", "Breaker: stays open for", duration),
		settingAt(&b.Probes, "breaker.probes", "Breaker: probes", number),
		settingAt(&b.ProbeFailureRate, "breaker.probe_failure_rate", "Breaker: % of probes that may fail", number),
	}
}

func (d Dashboard) account(v *ui.Visit) (tuning.Account, tuning.Settings, error) {
	account, err := tuning.AccountOf(v.Consumer.Account.ID, v.Consumer.Account.Provider, v.Consumer.ID)
	if err != nil {
		return account, tuning.Settings{}, err
	}
	settings, err := d.Tuning.Get(v.Context(), account)
	return account, settings, err
}

func (d Dashboard) showAccount(v *ui.Visit) error {
	_, settings, err := d.account(v)
	if err != nil {
		return err
	}
	sharing, err := d.Consumers.OnAccounts(v.Context(), []string{v.Consumer.Account.ID})
	if err != nil {
		return err
	}
	alerts, err := d.Alerts(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "account", "Provider", struct {
		Alerts       []ui.Alert
		Own, InForce []setting
		Fitted, Held bool
		Others       int
	}{
		Alerts:  alerts,
		Own:     settingsOf(&settings.Overrides),
		InForce: settingsOf(&settings.InForce),
		Fitted:  settings.Fitted,
		Held:    settings.Held,
		Others:  len(sharing) - 1,
	})
}

func (d Dashboard) tuneAccount(v *ui.Visit) (ui.Outcome, error) {
	account, settings, err := d.account(v)
	if err != nil || v.Unchanged() {
		return ui.NothingChanged(v.Base() + "/provider"), err
	}
	faults := fault.Fields{}
	for _, s := range settingsOf(&settings.Overrides) {
		if v.EditConflicts(s.Name, s.Text) {
			return ui.Outcome{}, fault.New(fault.PreconditionFailed, "a setting has changed")
		} else if v.Changed(s.Name) {
			faults.Check(s.Name, s.set(v.Posted(s.Name)))
		}
	}
	if err := faults.Err(); err != nil {
		return ui.Outcome{}, err
	}
	saved, err := d.Tuning.Put(v.Context(), account, settings.Overrides)
	if err == nil && saved.Fitted {
		return ui.Done(v.Base()+"/provider", "The account's settings were saved. A call now makes at most %s, so that it fits the deployment's call budget.",
			ui.Plural(*saved.InForce.Attempts, "attempt")), nil
	}
	return ui.Done(v.Base()+"/provider", "The account's settings were saved."), err
}

func (d Dashboard) checkAccount(v *ui.Visit) (ui.Outcome, error) {
	if v.LicensesErr != nil {
		return ui.Outcome{}, v.LicensesErr
	}
	works, count, err := v.Licenses.Check(v.Context())
	if err == nil && !works {
		err = fault.New(fault.ProviderAuthFailed, "%s rejects the token; replace it under Settings", v.Consumer.Account.Provider)
	}
	return ui.Done(v.Base()+"/provider", "The token works, and sees %s.", ui.Plural(count, v.LicenseNoun())), err
}

func (d Dashboard) holdAccount(hold bool) ui.Action {
	return func(v *ui.Visit) (ui.Outcome, error) {
		account, _, err := d.account(v)
		if err != nil {
			return ui.Outcome{}, err
		}
		if hold && !v.Confirmed() {
			return ui.Outcome{}, ui.Confirmation{
				Title:  "Hold the account of " + v.Consumer.Name + "?",
				Detail: "No replica calls the provider for it until you reset it. Its writes fail or wait in the queue, and its reads get the last good list.",
				Button: "Hold",
			}
		}
		_, err = d.Tuning.Hold(v.Context(), account, hold)
		if hold {
			return ui.Done(v.Base()+"/provider", "The account is held."), err
		}
		return ui.Done(v.Base()+"/provider", "The account is not held, and its breaker is closed."), err
	}
}
