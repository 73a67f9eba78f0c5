package operator

import (
	"time"

	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/web/dashboard/ui"
)

// attempt is one try at a delivery. NextTry is set if it failed and a retry is scheduled.
type attempt struct {
	webhook.Attempt
	NextTry time.Time
}

// GaveUp reports whether the delivery used up its attempts with this one.
func (a attempt) GaveUp() bool { return a.Error != "" && a.Number >= event.MaxAttempts }

type attemptsPage struct {
	ui.Listing[attempt]
	Hook hook
}

func (d Dashboard) listAttempts(v *ui.Visit, m webhook.Manager) error {
	var p attemptsPage
	w, err := d.Webhooks.Get(v.Context(), m, v.Param("webhook"))
	if err == nil {
		p.Hook, err = d.webhookStatus(v, m, w)
	}
	if err == nil {
		p.Listing, err = d.readAttempts(v, m, w.ID)
	}
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "attempts", "Webhook attempts", p)
}

func (d Dashboard) readAttempts(v *ui.Visit, m webhook.Manager, webhookID string) (l ui.Listing[attempt], _ error) {
	from, err := v.Cursor()
	if err != nil {
		return l, err
	}
	page, err := d.Webhooks.Attempts(v.Context(), m, webhookID, from, ui.PerPage)
	if err != nil {
		return l, err
	}
	var eventIDs []string
	for _, a := range page.Items {
		eventIDs = append(eventIDs, a.EventID)
	}
	tries, err := d.Webhooks.NextTries(v.Context(), webhookID, eventIDs)
	for _, a := range page.Items {
		l.Rows = append(l.Rows, attempt{Attempt: a, NextTry: tries[a.EventID]})
		delete(tries, a.EventID) // Only an event's newest attempt shows the next try.
	}
	l.Next = ui.ByCursor(v, page).Next
	return l, err
}

func (d Dashboard) resend(v *ui.Visit, m webhook.Manager) (ui.Outcome, error) {
	w, err := d.Webhooks.Get(v.Context(), m, v.Param("webhook"))
	if err == nil {
		err = d.Webhooks.Resend(v.Context(), m, event.Delivery{WebhookID: w.ID, EventID: v.Posted("event_id")})
	}
	goes := "in a moment: reload to see how it went"
	if w.PausedUntil != nil {
		goes = "when the endpoint's pause ends, at " + ui.Timestamp(*w.PausedUntil)
	}
	return ui.Done(v.Base()+"/webhooks/"+w.ID, "Queued the event again for %s, in place of any retry. It is sent %s.", w.URL, goes), err
}
