package event

// Delivery names an event that is to be sent to a webhook.
type Delivery struct {
	WebhookID string
	EventID   string
}

// MaxAttempts is how often a Delivery is tried.
const MaxAttempts = 14
