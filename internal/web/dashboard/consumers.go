package dashboard

import (
	"context"
	"fmt"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

// consumerForm fills the fields that making and changing a consumer share.
type consumerForm struct {
	form
	Consumer  consumer.Consumer
	Providers []string
}

// ConsumerForm returns the form for a consumer.
func (f frame[Page]) ConsumerForm(action string, c consumer.Consumer, outside []string) consumerForm {
	return consumerForm{f.Form(action), c, append([]string{consumer.Local}, outside...)}
}

func readConsumer(v *visit) (consumer.Input, error) {
	faults := fault.Fields{}
	in := consumer.Input{
		Name:        ifChanged(v, "name", faults, parseText[string]),
		Abilities:   ifChanged(v, "abilities", faults, parseList),
		RateLimit:   ifChanged(v, "rate_limit_per_minute", faults, parseNumber),
		MaxLicenses: ifChanged(v, "max_licenses", faults, orNone(parseNumber)),
	}
	// The stored token is never shown, so an empty field keeps it.
	if token := v.posted("provider.token"); token != "" || v.changed("provider.name") {
		in.Provider = field.Some(consumer.ProviderInput{Name: v.posted("provider.name"), Token: token})
	}
	return in, faults.Err()
}

func (d dashboard) listConsumers(v *visit) error {
	typed := d.sought(v)
	found, err := byOffset(v, "from", func(offset, limit int) ([]consumer.Consumer, int, error) {
		return d.Consumers.Search(v.Context(), typed, offset, limit)
	})
	if err != nil {
		return err
	}
	exceptions, err := d.Consumers.Exceptions(v.Context(), found.Rows)
	if err != nil {
		return err
	}
	return render(v, "consumers", "Consumers", struct {
		listing[consumer.Consumer]
		Exceptions []consumer.Abilities
		Box        control
		New        consumer.Consumer
		Providers  []string
	}{found, exceptions, control{Name: "q", Label: "Name, id or a token's id", Value: typed}, consumer.Defaults(), d.Providers})
}

func (d dashboard) createConsumer(v *visit) (outcome, error) {
	in, err := readConsumer(v)
	if err != nil {
		return outcome{}, err
	}
	c, token, err := d.Consumers.Create(v.Context(), in)
	return done(baseOf(c.ID), "%s was created. Copy its first token now: it cannot be shown again.", c.Name).showing(token.Secret), err
}

func (d dashboard) showConsumer(v *visit) error {
	tokens, err := byOffset(v, "from", func(offset, limit int) ([]consumer.Token, int, error) {
		return d.Consumers.Tokens(v.Context(), v.consumer.ID, offset, limit)
	})
	if err != nil {
		return err
	}
	return render(v, "consumer", v.consumer.Name, struct {
		Tokens    listing[consumer.Token]
		Providers []string
	}{tokens, d.Providers})
}

func (d dashboard) updateConsumer(v *visit) (outcome, error) {
	in, err := readConsumer(v)
	switch {
	case err != nil:
		return outcome{}, err
	case v.untouched():
		return nothingChanged(v.base()), nil
	case v.outside() && in.Provider.Set && in.Provider.Value.Name != v.consumer.Account.Provider && !v.confirmed():
		return outcome{}, question{"Switch " + v.consumer.Name + " to " + in.Provider.Value.Name + "?", d.sitesLeftBehind(v), "Switch"}
	}
	in.IfMatch = v.version()
	_, err = d.Consumers.Update(v.Context(), v.consumer.ID, in)
	return done(v.base(), "The settings were saved."), err
}

func (d dashboard) setActive(active bool) action {
	return func(v *visit) (outcome, error) {
		if !active && !v.confirmed() {
			return outcome{}, question{
				"Lock out " + v.consumer.Name + "?",
				"Its tokens are refused until you let it in again. Its customers' licenses stay valid." + ownWarning(v), "Lock out",
			}
		}
		_, err := d.Consumers.Update(v.Context(), v.consumer.ID, consumer.Input{Active: field.Some(active)})
		if active {
			return done(v.base(), "Its tokens are accepted again."), err
		}
		return done(v.base(), "%s is locked out.", v.consumer.Name), err
	}
}

func (d dashboard) deleteConsumer(v *visit) (outcome, error) {
	if !v.confirmed() {
		detail := "Its tokens, plans and webhooks go with it, for good. Its events stay. It is not deleted while it has " +
			"licenses of the built-in provider, or unresolved operations." + ownWarning(v)
		if v.outside() {
			detail = d.sitesLeftBehind(v) + " " + detail
		}
		return outcome{}, question{"Delete " + v.consumer.Name + "?", detail, "Delete for good"}
	}
	return done("/admin/consumers", "%s was deleted.", v.consumer.Name), d.Consumers.Delete(v.Context(), v.consumer.ID, nil)
}

func ownWarning(v *visit) string {
	if v.consumer.ID != v.grant.Consumer.ID {
		return ""
	}
	return " You signed in with one of its tokens, so your session ends; if no other admin would be left, it is refused."
}

// countWait keeps a question from waiting for a provider that is down.
const countWait = 5 * time.Second

// sitesLeftBehind says what becomes of the sites of a consumer that leaves its outside provider.
func (d dashboard) sitesLeftBehind(v *visit) string {
	provider := capital(v.consumer.Account.Provider)
	fate := fmt.Sprintf("Nothing is deleted there, so %s goes on billing for each site, and this consumer can no longer manage any.", provider)
	if v.unusable == nil {
		ctx, cancel := context.WithTimeout(v.Context(), countWait)
		defer cancel()
		if page, err := v.licenses.List(ctx, license.Query{Limit: 1}); err == nil {
			return fmt.Sprintf("Its account has %s at %s. %s", several(page.Total, "site"), provider, fate)
		}
	}
	days, err := d.Reports.Inventory(v.Context(), v.consumer.ID, time.Time{}, time.Time{})
	if err != nil || len(days) == 0 {
		return fmt.Sprintf("Its sites at %s cannot be counted now. %s", provider, fate)
	}
	last := days[len(days)-1]
	return fmt.Sprintf("Its account had %s at %s on %s, when they were last counted. %s",
		several(last.Count, "site"), provider, last.Date.Format(time.DateOnly), fate)
}
