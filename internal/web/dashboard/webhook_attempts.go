package dashboard

import (
	"time"

	"keyward/internal/event"
	"keyward/internal/event/webhook"
)

// attempt is a try at a delivery, and when the next is due if it failed and one is.
type attempt struct {
	webhook.Attempt
	NextTry time.Time
}

// GaveUp reports whether the delivery used up its attempts with this one.
func (a attempt) GaveUp() bool { return a.Error != "" && a.Number >= event.MaxAttempts }

type attemptsPage struct {
	listing[attempt]
	Hook hook
}

func (d dashboard) listAttempts(v *visit) error {
	var p attemptsPage
	w, err := d.Webhooks.Get(v.Context(), v.consumer.ID, v.param("webhook"))
	if err == nil {
		p.Hook, err = d.examine(v, w)
	}
	if err == nil {
		p.listing, err = d.readAttempts(v, w.ID)
	}
	if err != nil {
		return err
	}
	return render(v, "attempts", "Webhook attempts", p)
}

func (d dashboard) readAttempts(v *visit, webhookID string) (l listing[attempt], _ error) {
	from, err := v.after()
	if err != nil {
		return l, err
	}
	page, err := d.Webhooks.Attempts(v.Context(), v.consumer.ID, webhookID, from, perPage)
	if err != nil {
		return l, err
	}
	var eventIDs []string
	for _, a := range page.Items {
		eventIDs = append(eventIDs, a.EventID)
	}
	tries, err := d.Webhooks.NextTries(v.Context(), webhookID, eventIDs)
	for _, a := range page.Items {
		l.Rows = append(l.Rows, attempt{a, tries[a.EventID]})
		delete(tries, a.EventID) // only an event's newest attempt has one
	}
	l.Next = byCursor(v, page).Next
	return l, err
}

func (d dashboard) resend(v *visit) (outcome, error) {
	w, err := d.Webhooks.Get(v.Context(), v.consumer.ID, v.param("webhook"))
	if err == nil {
		err = d.Webhooks.Resend(v.Context(), v.consumer.ID, event.Delivery{WebhookID: w.ID, EventID: v.posted("event_id")})
	}
	goes := "in a moment: reload to see how it went"
	if w.PausedUntil != nil {
		goes = "when the endpoint's pause ends, at " + when(*w.PausedUntil)
	}
	return done(v.base()+"/webhooks/"+w.ID, "Queued %s again, in place of any retry. It is sent %s.", v.posted("event_id"), goes), err
}
