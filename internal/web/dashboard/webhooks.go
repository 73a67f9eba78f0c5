package dashboard

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"keyward/internal/event"
	"keyward/internal/event/webhook"
)

func (d dashboard) listAttempts(w http.ResponseWriter, r *http.Request) error {
	consumerID, webhookID := chi.URLParam(r, "id"), chi.URLParam(r, "webhook_id")
	from, err := after(r)
	if err != nil {
		return err
	}
	page, err := d.Webhooks.Attempts(r.Context(), consumerID, webhookID, from, perPage)
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, "attempts", "Webhook attempts", struct {
		listing[webhook.Attempt]
		ConsumerID, WebhookID string
	}{byCursor(r, page), consumerID, webhookID})
}

func (d dashboard) resend(w http.ResponseWriter, r *http.Request) error {
	consumerID, webhookID := chi.URLParam(r, "id"), chi.URLParam(r, "webhook_id")
	err := d.Webhooks.Resend(r.Context(), consumerID, event.Delivery{WebhookID: webhookID, EventID: filter(r, "event_id")})
	return done(w, r, "/consumers/"+consumerID+"/webhooks/"+webhookID, err)
}
