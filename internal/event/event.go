// Package event is the audit trail. An event commits in the transaction of the
// change that it describes, together with its webhook deliveries.
package event

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Type names what happened.
type Type string

// The types.
const (
	LicenseCreated        Type = "license.created"
	LicenseUpdated        Type = "license.updated"
	LicenseDeleted        Type = "license.deleted"
	LicenseSuspended      Type = "license.suspended"
	LicenseReinstated     Type = "license.reinstated"
	LicenseRotated        Type = "license.rotated"
	LicenseActivated      Type = "license.activated"
	LicenseDeactivated    Type = "license.deactivated"
	LicenseRenewed        Type = "license.renewed"
	LicenseExpiring       Type = "license.expiring"
	LicenseExpired        Type = "license.expired"
	LicenseMeterExhausted Type = "license.meter_exhausted"
	LicenseImported       Type = "license.imported"
	LicenseRevealed       Type = "license.revealed"
	LicenseMailQueued     Type = "license.mail_queued"
	LicenseAppeared       Type = "license.appeared"
	LicenseChanged        Type = "license.changed"
	LicenseVanished       Type = "license.vanished"

	PaymentReceived   Type = "payment.received"
	PaymentRefunded   Type = "payment.refunded"
	PaymentDisputed   Type = "payment.disputed"
	PaymentDisputeWon Type = "payment.dispute_won"

	PlanCreated Type = "plan.created"
	PlanUpdated Type = "plan.updated"
	PlanDeleted Type = "plan.deleted"

	StripeConfigured     Type = "stripe.configured"
	StripeRemoved        Type = "stripe.removed"
	StripeEventKept      Type = "stripe.event_kept"
	StripeEventDismissed Type = "stripe.event_dismissed"

	MailTextUpdated Type = "mail_text.updated"

	OperationFailed      Type = "operation.failed"
	OperationNeedsReview Type = "operation.needs_review"
	OperationCanceled    Type = "operation.canceled"

	ConsumerCreated    Type = "consumer.created"
	ConsumerUpdated    Type = "consumer.updated"
	ConsumerDeleted    Type = "consumer.deleted"
	ConsumerExported   Type = "consumer.exported"
	ConsumerCapReached Type = "consumer.cap_reached"
	TokenCreated       Type = "token.created"
	TokenRevoked       Type = "token.revoked"
	WebhookCreated     Type = "webhook.created"
	WebhookDisabled    Type = "webhook.disabled"
	WebhookEnabled     Type = "webhook.enabled"
	WebhookDeleted     Type = "webhook.deleted"

	BreakerOpened Type = "breaker.opened"
	BreakerClosed Type = "breaker.closed"
	BreakerHeld   Type = "breaker.held"
	BreakerReset  Type = "breaker.reset"

	SigningKeyRotated   Type = "signing_key.rotated"
	SigningKeyWithdrawn Type = "signing_key.withdrawn"
)

// Types returns every type.
func Types() []Type {
	return []Type{
		LicenseCreated, LicenseUpdated, LicenseDeleted, LicenseSuspended, LicenseReinstated, LicenseRotated,
		LicenseActivated, LicenseDeactivated, LicenseRenewed, LicenseExpiring, LicenseExpired, LicenseMeterExhausted,
		LicenseImported, LicenseRevealed, LicenseAppeared, LicenseChanged, LicenseVanished, ConsumerCapReached,
		PaymentReceived, PaymentRefunded, PaymentDisputed, PaymentDisputeWon,
		PlanCreated, PlanUpdated, PlanDeleted, OperationFailed, OperationNeedsReview, OperationCanceled,
		LicenseMailQueued, MailTextUpdated,
		ConsumerCreated, ConsumerUpdated, ConsumerDeleted, ConsumerExported, TokenCreated, TokenRevoked,
		WebhookCreated, WebhookDisabled, WebhookEnabled, WebhookDeleted,
		StripeConfigured, StripeRemoved, StripeEventKept, StripeEventDismissed,
		BreakerOpened, BreakerClosed, BreakerHeld, BreakerReset, SigningKeyRotated, SigningKeyWithdrawn,
	}
}

// Event says who did what, and when. The API and webhooks both show it in this
// JSON form, and Actor and Details are stored in it. Fields may be added, but never renamed.
type Event struct {
	ID   string `json:"id"`
	Type Type   `json:"type"`
	// ConsumerID is the consumer whose trail has the event, or "" for an event of the service.
	ConsumerID string `json:"consumer_id,omitempty"`
	// SubjectID is the id of what changed.
	SubjectID string    `json:"subject_id"`
	Actor     Actor     `json:"actor"`
	Details   Details   `json:"data"`
	CreatedAt time.Time `json:"created_at"`

	position int64
}

// Details is an event's data. It must never get a field for a license key or a token.
type Details struct {
	Name      string   `json:"name,omitempty"`
	Domains   []string `json:"domains,omitempty"`
	Reference string   `json:"reference,omitempty"`
	Email     string   `json:"email,omitempty"`
	Plan      string   `json:"plan,omitempty"`
	// The dates are set only in the events of a renewal or an expiry.
	ExpiresAt    *time.Time `json:"expires_at,omitzero"`
	GraceUntil   *time.Time `json:"grace_until,omitzero"`
	UpdatesUntil *time.Time `json:"updates_until,omitzero"`
	// PaymentID is set in the events of a payment, and in those of the change that it made to its license.
	PaymentID string     `json:"payment_id,omitempty"`
	PaidUntil *time.Time `json:"paid_until,omitzero"`
	// Metadata is only in the events of an outside provider's licenses.
	Metadata jsontext.Value `json:"metadata,omitempty"`
	Meter    string         `json:"meter,omitempty"`
	Reason   string         `json:"reason,omitempty"`
	// Changed names the fields that a change set.
	Changed []string `json:"changed,omitempty"`
	Difference
	ActivationID string   `json:"activation_id,omitempty"`
	Fingerprint  string   `json:"fingerprint,omitempty"`
	OperationID  string   `json:"operation_id,omitempty"`
	Kind         string   `json:"kind,omitempty"`
	LicenseID    string   `json:"license_id,omitempty"`
	Code         string   `json:"code,omitempty"`
	Provider     string   `json:"provider,omitempty"`
	Abilities    []string `json:"abilities,omitempty"`
	MaxLicenses  *int     `json:"max_licenses,omitzero"`
	// Livemode is the mode of a Stripe endpoint.
	Livemode *bool `json:"livemode,omitzero"`
	// These count the licenses of an import.
	Created  *int `json:"created,omitzero"`
	Existing *int `json:"existing,omitzero"`
	Differs  int  `json:"differs,omitzero"`
	Updated  int  `json:"updated,omitzero"`
	Skipped  int  `json:"skipped,omitzero"`
	Failed   *int `json:"failed,omitzero"`
	// Forced marks an operation that an admin settled with force, which skips the check at the provider.
	Forced bool `json:"forced,omitzero"`
	// These tell why a breaker opened, and whose calls it stops. The list of
	// Consumers is cut short if it is long, and ConsumerCount is the full number.
	Cause         Cause      `json:"cause,omitempty"`
	Consumers     []Consumer `json:"consumers,omitempty"`
	ConsumerCount int        `json:"consumer_count,omitzero"`
}

// Consumer is a consumer with the name that it had at the time.
type Consumer struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Cause is the rule by which a breaker opened.
type Cause string

// The causes.
const (
	Unreachable Cause = "unreachable"
	NoAnswer    Cause = "no_answer"
	FailureRate Cause = "failure_rate"
	SlowRate    Cause = "slow_rate"
)

// Actor is who caused an event.
type Actor struct {
	Type       ActorType `json:"type"`
	ConsumerID string    `json:"consumer_id,omitempty"`
	TokenID    string    `json:"token_id,omitempty"`
	RequestID  string    `json:"request_id,omitempty"`
	// The names are those at the time of the event.
	ConsumerName string `json:"consumer_name,omitempty"`
	TokenName    string `json:"token_name,omitempty"`
}

// ActorType is the kind of actor.
type ActorType string

// The actor types.
const (
	ByToken    ActorType = "token"
	ByLicensee ActorType = "licensee"
	ByCommand  ActorType = "command"
	BySystem   ActorType = "system"
	ByProvider ActorType = "provider"
	ByStripe   ActorType = "stripe"
	// ByOtherConsumer is a consumer that shares the account, and stays unnamed.
	ByOtherConsumer ActorType = "other_consumer"
)

type actorKey struct{}

// WithActor returns a context whose events are attributed to the actor.
func WithActor(ctx context.Context, a Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, a)
}

// ActorOf returns the context's actor, which by default is Keyward itself.
func ActorOf(ctx context.Context) Actor {
	if a, ok := ctx.Value(actorKey{}).(Actor); ok {
		return a
	}
	return Actor{Type: BySystem}
}
