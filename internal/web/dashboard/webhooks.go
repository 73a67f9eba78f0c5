package dashboard

import (
	"keyward/internal/event"
	"keyward/internal/event/webhook"
)

func (d dashboard) listAttempts(v *visit) error {
	consumerID, webhookID := v.consumer.ID, v.param("webhook")
	from, err := v.after()
	if err != nil {
		return err
	}
	page, err := d.Webhooks.Attempts(v.Context(), consumerID, webhookID, from, perPage)
	if err != nil {
		return err
	}
	return render(v, "attempts", "Webhook attempts", struct {
		listing[webhook.Attempt]
		ConsumerID, WebhookID string
	}{byCursor(v, page), consumerID, webhookID})
}

func (d dashboard) resend(v *visit) (outcome, error) {
	consumerID, webhookID := v.consumer.ID, v.param("webhook")
	err := d.Webhooks.Resend(v.Context(), consumerID, event.Delivery{WebhookID: webhookID, EventID: v.posted("event_id")})
	return done("/admin"+"/consumers/"+consumerID+"/webhooks/"+webhookID, "Done."), err
}
