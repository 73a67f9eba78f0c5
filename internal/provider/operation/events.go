package operation

import (
	"context"

	"github.com/jackc/pgx/v5"

	"keyward/internal/event"
	"keyward/internal/license"
	"keyward/internal/provider/tags"
)

var (
	successes = map[Kind]event.Type{Create: event.LicenseCreated, Update: event.LicenseUpdated, Delete: event.LicenseDeleted}
	stops     = map[State]event.Type{
		Failed: event.OperationFailed, Canceled: event.OperationCanceled, NeedsReview: event.OperationNeedsReview,
	}
)

// announce records the event of an operation that has just stopped.
func announce(ctx context.Context, tx pgx.Tx, op Operation, tagged *license.Tags, by event.Actor, forced bool) error {
	if tagged == nil {
		tagged = &license.Tags{Reference: op.Change.Terms.Reference.Value, Email: op.Change.Terms.Email.Value}
	}
	e := event.Event{ConsumerID: op.ConsumerID, Actor: by, Details: tags.Describe(license.License{Tags: tagged})}
	e.Details.Forced = forced
	if op.Domain != "" {
		e.Details.Domains = []string{op.Domain}
	}
	if op.State != Succeeded {
		e.Type, e.SubjectID = stops[op.State], op.ID
		e.Details.Kind, e.Details.LicenseID = string(op.Kind), op.LicenseID
		if op.Error != nil {
			e.Details.Code = string(op.Error.Code)
		}
		return event.Record(ctx, tx, e)
	}
	e.Type, e.SubjectID, e.Details.OperationID = successes[op.Kind], op.LicenseID, op.ID
	if op.License != nil {
		e.Details.Name, e.Details.Domains = op.License.Name, op.License.Domains
	}
	if op.Kind == Update {
		e.Details.Changed = op.Change.Fields()
	}
	return event.Record(ctx, tx, e)
}
