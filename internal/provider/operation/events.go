package operation

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/license"
	"keyward/internal/provider/tags"
)

var stops = map[State]event.Type{
	Failed: event.OperationFailed, Canceled: event.OperationCanceled, NeedsReview: event.OperationNeedsReview,
}

// success returns the type of the event that op records if it succeeds.
func (op Operation) success() event.Type {
	switch suspended := op.Change.Terms.Suspended; {
	case op.Kind == Create:
		return event.LicenseCreated
	case op.Kind == Delete:
		return event.LicenseDeleted
	case op.intent.Renewal != nil:
		return event.LicenseRenewed
	case suspended.Value:
		return event.LicenseSuspended
	case suspended.Set:
		return event.LicenseReinstated
	}
	return event.LicenseUpdated
}

// announce records the events of an operation that has just stopped.
func announce(ctx context.Context, tx pgx.Tx, op Operation, was prior, tagsAfter *license.Tags, s step) error {
	tagged := tagsAfter
	if tagged == nil {
		tagged = &license.Tags{Reference: op.Change.Terms.Reference.Value, Email: op.Change.Terms.Email.Value}
	}
	e := event.Event{ConsumerID: op.ConsumerID, Actor: cmp.Or(s.by, op.actor), Details: describe(op, was, tagged)}
	e.Details.Forced = s.forced
	if op.State != Succeeded {
		e.Type = stops[op.State]
		e.SubjectID = op.ID
		e.Details.Kind = string(op.Kind)
		e.Details.LicenseID = cmp.Or(op.LicenseID, s.retracted)
		if op.Error != nil {
			e.Details.Code = string(op.Error.Code)
		}
		return event.Record(ctx, tx, e)
	}
	e.Type = op.success()
	e.SubjectID = op.LicenseID
	e.Details.OperationID = op.ID
	switch {
	case s.retracted != "":
		// The license was announced already, with a wrong key.
		e.Type = event.LicenseRotated
		e.Details.LicenseID = s.retracted
	case s.alreadyGone:
		return announceLostTags(ctx, tx, e, was.tags)
	case e.Type == event.LicenseUpdated:
		e.Details.Changed = op.Change.Fields()
		e.Details.Difference = was.difference(op, was.tags, tagsAfter)
	case op.Kind == Update:
		e.Details.Reason = op.intent.Reason
		e.Details.Difference = was.difference(op, nil, nil)
		if len(e.Details.Fields()) == 0 {
			return nil // The license was already as the action would have left it.
		}
	}
	others := neighbourEvents(op, was)
	if len(others) == 0 {
		return event.Record(ctx, tx, e)
	}
	return event.RecordAll(ctx, tx, append([]event.Event{e}, others...))
}

// describe returns the details of op's license, with one consumer's tags.
func describe(op Operation, was prior, tagged *license.Tags) event.Details {
	l := *cmp.Or(op.License, was.known, new(op.sketch()))
	l.Tags = tagged
	d := tags.Describe(l)
	d.Plan = l.TermsOrTags().Follows().Code
	if op.State == Succeeded && op.intent.Renewal != nil {
		d.ExpiresAt = l.TermsOrTags().ExpiresAt
	}
	return d
}

// announceLostTags is for a delete that found its license gone. Such a delete
// changes nothing but the consumer's own tags, so its event is that of an update.
func announceLostTags(ctx context.Context, tx pgx.Tx, e event.Event, lost *license.Tags) error {
	before := license.License{Tags: lost}
	after := license.License{}
	e.Type = event.LicenseUpdated
	e.Details.Changed = after.Changes(before)
	e.Details.Difference = event.Compare(before.Audited(), after.Audited())
	if len(e.Details.Changed) == 0 {
		return nil
	}
	return event.Record(ctx, tx, e)
}

// neighbourEvents tell the other consumers of a license what op did to it. Each
// event has its own consumer's tags, and nothing of the consumer that wrote.
func neighbourEvents(op Operation, was prior) (events []event.Event) {
	var difference event.Difference
	var changed []string
	if op.Kind == Update {
		difference = was.difference(op, nil, nil)
		changed = difference.Fields()
		if len(changed) == 0 {
			return nil
		}
	}
	for _, n := range was.neighbours {
		details := describe(op, was, n.tags)
		details.Changed = changed
		details.Difference = difference
		events = append(events, event.Event{
			Type: op.success(), ConsumerID: n.id, SubjectID: op.LicenseID, Actor: event.Actor{Type: event.ByOtherConsumer}, Details: details,
		})
	}
	return events
}
