package seller

import (
	"cmp"
	"errors"

	"keyward/internal/fault"
	"keyward/internal/stripe"
	"keyward/internal/web/dashboard/ui"
)

type stripePage struct {
	// Endpoint is nil while there is no signing secret.
	Endpoint *stripe.Endpoint
	URL      string
	Events   []string
	PlanKey  string
	Kept     ui.Listing[stripe.KeptEvent]
	Full     bool
	Plans    planMenu
}

func stripePath(v *ui.Visit) string { return v.Base() + "/stripe" }

func (d Dashboard) showStripe(v *ui.Visit) error {
	if v.HasOutsideProvider() {
		return ui.ErrNoSuchPage
	}
	page := stripePage{URL: v.Origin() + stripe.Path(v.Consumer.ID), Events: stripe.EventTypes(), PlanKey: stripe.PlanKey}
	endpoint, err := d.Stripe.Endpoint(v.Context(), v.Consumer.ID)
	if err == nil {
		page.Endpoint = &endpoint
	} else if !errors.Is(err, stripe.ErrNoEndpoint) {
		return err
	}
	after, err := v.Cursor()
	if err != nil {
		return err
	}
	kept, err := d.Stripe.KeptEvents(v.Context(), v.Consumer.ID, after, ui.PerPage)
	if err != nil {
		return err
	}
	page.Kept = ui.ByCursor(v, kept)
	page.Kept.Total, err = d.Stripe.CountKept(v.Context(), v.Consumer.ID)
	if err != nil {
		return err
	}
	page.Full = page.Kept.Total >= stripe.MaxKept
	page.Plans, err = readPlanMenu(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "stripe", "Stripe", page)
}

func (d Dashboard) configureStripe(v *ui.Visit) (ui.Outcome, error) {
	mode := v.Posted("mode")
	if mode != "live" && mode != "test" {
		return ui.Outcome{}, fault.Invalid("mode", "must be live or test")
	}
	_, err := d.Stripe.Configure(v.Context(), v.Consumer, stripe.Settings{SigningSecret: v.Posted("signing_secret"), Livemode: new(mode == "live")})
	return ui.Done(stripePath(v), "The signing secret was saved, for %s mode.", mode), err
}

func (d Dashboard) removeStripe(v *ui.Visit) (ui.Outcome, error) {
	if !v.Confirmed() {
		return ui.Outcome{}, ui.Confirmation{
			Title:  "Remove the signing secret?",
			Detail: "Stripe's events will be refused, so no purchase, renewal or refund will reach a license.",
			Button: "Remove it",
		}
	}
	return ui.Done(stripePath(v), "The signing secret was removed."), d.Stripe.Remove(v.Context(), v.Consumer)
}

func (d Dashboard) applyKeptEvent(v *ui.Visit) (ui.Outcome, error) {
	faults := fault.Fields{}
	mend := stripe.Mend{
		Plan:      v.Posted("plan"),
		Email:     v.Posted("email"),
		PaidUntil: ui.IfChanged(v, "paid_until", faults, ui.OrNone(ui.ParseDeadline)).Value,
		Quantity:  ui.IfChanged(v, "quantity", faults, ui.OrNone(ui.ParseNumber)).Value,
	}
	if err := faults.Err(); err != nil {
		return ui.Outcome{}, err
	}
	err := d.Stripe.Apply(v.Context(), v.Consumer, v.Param("event"), mend)
	return ui.Done(stripePath(v), "The event was applied."), err
}

func (d Dashboard) dismissKeptEvent(v *ui.Visit) (ui.Outcome, error) {
	if !v.Confirmed() {
		kept, err := d.Stripe.KeptEvent(v.Context(), v.Consumer.ID, v.Param("event"))
		if err != nil {
			return ui.Outcome{}, err
		}
		about := kept.ObjectID
		if kept.Order != nil && v.Can(ui.Reader) {
			about = cmp.Or(kept.Order.Name, kept.Order.Email, about)
		}
		return ui.Outcome{}, ui.Confirmation{
			Title:  "Dismiss the event " + kept.Type + " for " + about + "?",
			Detail: "It will change no license. If it is an order, its customer gets nothing for it from Keyward.",
			Button: "Dismiss it",
		}
	}
	return ui.Done(stripePath(v), "The event was dismissed."), d.Stripe.Dismiss(v.Context(), v.Consumer.ID, v.Param("event"))
}
