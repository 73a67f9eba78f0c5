package ui

import (
	"cmp"
	"fmt"
	"strings"

	"keyward/internal/event"
)

// Story is an event as a sentence: Before, then the name of the event's subject, then After.
type Story struct {
	Before, After string
	Notes         []string
}

// sentences has the wording of each event type. The * stands for the name of the subject.
var sentences = map[event.Type]string{
	event.LicenseCreated:        "Issued *",
	event.LicenseUpdated:        "Changed *",
	event.LicenseDeleted:        "Deleted *",
	event.LicenseSuspended:      "Suspended *",
	event.LicenseReinstated:     "Reinstated *",
	event.LicenseRotated:        "Replaced the key of *",
	event.LicenseActivated:      "Took a seat of *",
	event.LicenseDeactivated:    "Freed a seat of *",
	event.LicenseRenewed:        "Renewed *",
	event.LicenseExpiring:       "* is about to expire",
	event.LicenseExpired:        "* expired",
	event.LicenseMeterExhausted: "Used up a meter of *",
	event.LicenseImported:       "Imported *",
	event.LicenseRevealed:       "Showed the key of *",
	event.LicenseMailQueued:     "Queued a mail with the key of *",
	event.MailTextUpdated:       "Changed the text of the * mail",
	event.LicenseAppeared:       "* appeared at the provider",
	event.LicenseChanged:        "* was changed at the provider",
	event.LicenseVanished:       "* vanished from the provider",
	event.PaymentReceived:       "Received a payment for *",
	event.PaymentRefunded:       "A payment for * was refunded",
	event.PaymentDisputed:       "A payment for * is disputed",
	event.PaymentDisputeWon:     "Won the dispute of a payment for *",
	event.PlanCreated:           "Added the plan *",
	event.PlanUpdated:           "Changed the plan *",
	event.PlanDeleted:           "Deleted the plan *",
	event.StripeConfigured:      "Set the Stripe signing secret of *",
	event.StripeRemoved:         "Removed the Stripe signing secret of *",
	event.StripeEventKept:       "Could not yet use the Stripe event for *",
	event.StripeEventDismissed:  "Dismissed the Stripe event for *",
	event.OperationFailed:       "The * failed",
	event.OperationNeedsReview:  "The * needs an admin's review",
	event.OperationCanceled:     "Canceled the *",
	event.ConsumerCreated:       "Added the consumer *",
	event.ConsumerUpdated:       "Changed the consumer *",
	event.ConsumerDeleted:       "Deleted the consumer *",
	event.ConsumerCapReached:    "* reached its cap",
	event.TokenCreated:          "Issued the token *",
	event.TokenRevoked:          "Revoked the token *",
	event.WebhookCreated:        "Added the webhook *",
	event.WebhookDisabled:       "Switched off the webhook *",
	event.WebhookEnabled:        "Switched on the webhook *",
	event.WebhookDeleted:        "Deleted the webhook *",
	event.BreakerOpened:         "Paused failing calls to *",
	event.BreakerClosed:         "Resumed calls to *",
	event.BreakerHeld:           "Held all calls to *",
	event.BreakerReset:          "Reset the breaker of *",
	event.SigningKeyRotated:     "Retired the signing key *",
	event.SigningKeyWithdrawn:   "Withdrew the signing key *",
	event.ConsumerExported:      "Exported the identity and private keys of *",
}

var actors = map[event.ActorType]string{
	event.ByLicensee: "The customer", event.ByCommand: "A command on the server", event.BySystem: "Keyward", event.ByProvider: "Someone at the provider",
	event.ByOtherConsumer: "Another consumer of the account", event.ByStripe: "Stripe",
}

// actorKind names an actor that is not a token.
func actorKind(t event.ActorType) string { return cmp.Or(actors[t], actors[event.BySystem]) }

func kindOf(e event.Event) string {
	kind, _, _ := strings.Cut(string(e.Type), ".")
	return kind
}

func describe(e event.Event) Story {
	before, after, _ := strings.Cut(cmp.Or(sentences[e.Type], string(e.Type)+" *"), "*")
	s := Story{Before: before, After: after}
	d := e.Details
	note := func(format, value string) {
		if value != "" {
			s.Notes = append(s.Notes, fmt.Sprintf(format, value))
		}
	}
	figure := func(format string, n *int) {
		if n != nil {
			note(format, Count(int64(*n)))
		}
	}
	if kindOf(e) == "license" && d.Name != "" && len(d.Domains) > 0 && d.Domains[0] != d.Name {
		note("%s", d.Domains[0])
	}
	s.Notes = append(s.Notes, changeNotes(d)...)
	note("%s", openingCauses[d.Cause])
	note("affects %s", consumerNames(d))
	note("reason: %s", d.Reason)
	note("machine %s", d.Fingerprint)
	note("meter %s", d.Meter)
	note("%s", words(d.Code))
	note("payment %s", d.PaymentID)
	if d.PaidUntil != nil {
		note("paid until %s", Timestamp(*d.PaidUntil))
	}
	if d.ExpiresAt != nil {
		note("expiry %s", Timestamp(*d.ExpiresAt))
	}
	figure("cap of %s", d.MaxLicenses)
	figure("%s created", d.Created)
	figure("%s already there", d.Existing)
	figure("%s failed", d.Failed)
	if d.Forced {
		note("%s", "forced against the evidence")
	}
	return s
}

func subjectName(e event.Event, known KnownNames) string {
	d := e.Details
	domain := ""
	if len(d.Domains) > 0 {
		domain = d.Domains[0]
	}
	kind := kindOf(e)
	switch {
	case e.Type == event.LicenseImported:
		return "licenses"
	case kind == "operation":
		return d.Kind + " of " + cmp.Or(domain, d.Name, known.Of(d.LicenseID), "a license")
	case kind == "breaker":
		provider, _, oneAccount := strings.Cut(e.SubjectID, ":")
		switch {
		case oneAccount && e.ConsumerID != "":
			return "the account of " + known.Of(e.ConsumerID) + " at " + Capitalize(provider)
		case oneAccount:
			return "one account at " + Capitalize(provider)
		}
		return Capitalize(provider)
	}
	return cmp.Or(d.Name, domain, known.Of(e.SubjectID))
}

// unnamedInEvent returns the ids that an event has no name for.
func unnamedInEvent(e event.Event) []string {
	ids := UnnamedIn(e.Actor)
	if e.Details.Name == "" && len(e.Details.Domains) == 0 {
		ids = append(ids, e.SubjectID, e.Details.LicenseID)
	}
	return ids
}
