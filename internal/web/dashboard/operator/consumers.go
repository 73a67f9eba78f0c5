package operator

import (
	"context"
	"fmt"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// consumerForm is the data of the form that creates or edits a consumer.
type consumerForm struct {
	ui.Form
	Consumer  consumer.Consumer
	Providers []string
}

func readConsumer(v *ui.Visit) (consumer.Input, error) {
	faults := fault.Fields{}
	in := consumer.Input{
		Name:        ui.IfChanged(v, "name", faults, ui.ParseText[string]),
		Abilities:   ui.IfChanged(v, "abilities", faults, ui.ParseList),
		RateLimit:   ui.IfChanged(v, "rate_limit_per_minute", faults, ui.ParseNumber),
		MaxLicenses: ui.IfChanged(v, "max_licenses", faults, ui.OrNone(ui.ParseNumber)),
		MailFrom:    ui.IfChanged(v, "mail_from", faults, ui.ParseText[string]),
	}
	provider := consumer.ProviderInput{Name: v.Posted("provider.name"), Token: v.Posted("provider.token")}
	if v.Changed("provider.account") {
		provider.Account = v.Posted("provider.account")
		faults.AddIf(provider.Account == "" && v.Consumer.Account.Name != "" && !v.Changed("provider.name"),
			"provider.account", "is required for "+provider.Name)
	}
	// The stored token is never shown, so an empty field keeps it.
	if provider.Token != "" || provider.Account != "" || v.Changed("provider.name") {
		in.Provider = field.Some(provider)
	}
	return in, faults.Err()
}

func (d Dashboard) listConsumers(v *ui.Visit) error {
	typed := d.SearchText(v)
	found, err := ui.ByOffset(v, "from", func(offset, limit int) ([]consumer.Consumer, int, error) {
		return d.Consumers.Search(v.Context(), typed, offset, limit)
	})
	if err != nil {
		return err
	}
	exceptions, err := d.Consumers.Exceptions(v.Context(), found.Rows)
	if err != nil {
		return err
	}
	alerts, err := d.alertsByConsumer(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "consumers", "Consumers", struct {
		ui.Listing[consumer.Consumer]
		Exceptions []consumer.Abilities
		Alerts     map[string][]ui.Alert
		Box        ui.Control
		New        consumer.Consumer
		Providers  []string
	}{
		Listing:    found,
		Exceptions: exceptions,
		Alerts:     alerts,
		Box:        ui.Control{Name: "q", Label: "Name, id or a token's id", Value: typed},
		New:        consumer.Defaults(),
		Providers:  d.Providers,
	})
}

func (d Dashboard) createConsumer(v *ui.Visit) (ui.Outcome, error) {
	in, err := readConsumer(v)
	if err != nil {
		return ui.Outcome{}, err
	}
	c, token, err := d.Consumers.Create(v.Context(), in)
	return ui.Done(ui.BaseOf(c.ID), "%s was created. Copy its first token now: it cannot be shown again.", c.Name).WithSecret(token.Secret), err
}

func (d Dashboard) showConsumer(v *ui.Visit) error {
	tokens, err := ui.ByOffset(v, "from", func(offset, limit int) ([]consumer.Token, int, error) {
		return d.Consumers.Tokens(v.Context(), v.Consumer.ID, offset, limit)
	})
	if err != nil {
		return err
	}
	alerts, err := d.Alerts(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "consumer", v.Consumer.Name, struct {
		Alerts    []ui.Alert
		Tokens    ui.Listing[consumer.Token]
		Providers []string
	}{Alerts: alerts, Tokens: tokens, Providers: d.Providers})
}

func (d Dashboard) updateConsumer(v *ui.Visit) (ui.Outcome, error) {
	in, err := readConsumer(v)
	in.IfMatch = v.Precondition()
	switch {
	case err != nil:
		return ui.Outcome{}, err
	case v.Unchanged():
		return ui.NothingChanged(v.Base()), nil
	case !v.Confirmed():
		if err := d.askBeforeSaving(v, in); err != nil {
			return ui.Outcome{}, err
		}
	}
	_, err = d.Consumers.Update(v.Context(), v.Consumer.ID, in)
	return ui.Done(v.Base(), "The settings were saved."), err
}

// askBeforeSaving returns a Confirmation if the change takes something away. One answer confirms the whole
// form, so the question names all that it takes.
func (d Dashboard) askBeforeSaving(v *ui.Visit, in consumer.Input) error {
	next, err := d.Consumers.Preview(v.Consumer, in)
	if err != nil {
		return err
	}
	hit, err := d.tokensHit(v, in)
	if err != nil {
		return err
	}
	q, err := d.handoverQuestion(v, next)
	switch {
	case err != nil:
		return err
	case q.Title != "":
		q.Detail += " " + hit
		return q
	case hit != "":
		return ui.Confirmation{Title: "Take abilities from " + v.Consumer.Name + "?", Detail: hit, Button: "Take them"}
	}
	return nil
}

func (d Dashboard) setActive(active bool) ui.Action {
	return func(v *ui.Visit) (ui.Outcome, error) {
		if !active && !v.Confirmed() {
			return ui.Outcome{}, ui.Confirmation{
				Title: "Lock out " + v.Consumer.Name + "?",
				Detail: "Its tokens are refused until you let it in again, and whoever signed in with one is signed out. Stripe's events wait " +
					"until then, webhook deliveries and mail for up to 30 days, and queued writes for up to 24 hours. " +
					"Its customers' licenses stay valid." + ownWarning(v),
				Button: "Lock out",
			}
		}
		_, err := d.Consumers.Update(v.Context(), v.Consumer.ID, consumer.Input{Active: field.Some(active)})
		if active {
			return ui.Done(v.Base(), "Its tokens are accepted again, and what has waited now goes out."), err
		}
		return ui.Done(v.Base(), "%s is locked out.", v.Consumer.Name), err
	}
}

func (d Dashboard) deleteConsumer(v *ui.Visit) (ui.Outcome, error) {
	if !v.Confirmed() {
		detail := "Its tokens, plans, signing keys and webhooks go with it, for good. Its events stay. It is not deleted while it has " +
			"licenses of the built-in provider, or unresolved operations." + ownWarning(v)
		if v.HasOutsideProvider() {
			detail = d.leftBehind(v) + " " + detail
		}
		return ui.Outcome{}, ui.Confirmation{
			Title:  "Delete " + v.Consumer.Name + "?",
			Detail: detail,
			Button: "Delete for good",
		}
	}
	return ui.Done("/admin/consumers", "%s was deleted.", v.Consumer.Name), d.Consumers.Delete(v.Context(), v.Consumer.ID, nil)
}

func ownWarning(v *ui.Visit) string {
	if v.Consumer.ID != v.Grant.Consumer.ID {
		return ""
	}
	return " You signed in with one of its tokens, so your session ends; if no other admin would be left, it is refused."
}

// countWait limits how long a confirmation page waits for the provider to count the licenses.
const countWait = 5 * time.Second

// leftBehind says what becomes of the licenses of a consumer that leaves its outside account.
func (d Dashboard) leftBehind(v *ui.Visit) string {
	provider := ui.Capitalize(v.Consumer.Account.Provider)
	noun := v.LicenseNoun()
	fate := "Nothing is deleted there, and this consumer can no longer manage any."
	if v.BuysSites() {
		fate = fmt.Sprintf("Nothing is deleted there, so %s goes on billing for each site, and this consumer can no longer manage any.", provider)
	}
	if v.LicensesErr == nil {
		ctx, cancel := context.WithTimeout(v.Context(), countWait)
		defer cancel()
		page, err := v.Licenses.List(ctx, license.Query{Limit: 1})
		switch {
		case err == nil && page.Total == 0:
			return fmt.Sprintf("Its account has no %ss at %s, so none are left behind.", noun, provider)
		case err == nil:
			return fmt.Sprintf("Its account has %s at %s. %s", ui.Plural(page.Total, noun), provider, fate)
		}
	}
	days, err := d.Reports.Inventory(v.Context(), v.Consumer.ID, time.Time{}, time.Time{})
	if err != nil || len(days) == 0 {
		return fmt.Sprintf("Its %ss at %s cannot be counted now. %s", noun, provider, fate)
	}
	last := days[len(days)-1]
	return fmt.Sprintf("Its account had %s at %s on %s, when they were last counted. %s",
		ui.Plural(last.Count, noun), provider, last.Date.Format(time.DateOnly), fate)
}

func newConsumerForm(f ui.Form, c consumer.Consumer, outsideProviders []string) consumerForm {
	return consumerForm{
		Form:      f,
		Consumer:  c,
		Providers: append([]string{consumer.Local}, outsideProviders...),
	}
}
