package operator

import (
	"fmt"

	"keyward/internal/web/dashboard/ui"
)

// diagnoseWebhooks reports the webhooks whose last attempt failed.
func (s *signals) diagnoseWebhooks() []finding {
	var failing []affected
	for _, f := range s.webhookFailures {
		failing = append(failing, affected{
			ConsumerID: f.ConsumerID, Name: f.ConsumerName, State: "webhook failing", page: "/webhooks",
			Cause: fmt.Sprintf("%s (%s, the last attempt at %s)", f.Error, ui.Plural(f.Webhooks, "webhook"), ui.Timestamp(f.At)),
		})
	}
	return finding{
		Tone:     warn,
		Summary:  "Failing",
		Headline: "Webhooks of %s are failing",
		Detail:   "This lasts until a delivery succeeds, or the webhook is switched off.",
	}.about(failing)
}
