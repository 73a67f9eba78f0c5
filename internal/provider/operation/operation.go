// Package operation is the journal of writes to outside providers, which bill
// for each license and cannot tell a retry from a new order. A write is stored
// before it is sent, and holds a claim until its outcome is known. The driver
// says what a write claims, and whether a write whose answer was lost may be sent again.
//
//	queued ──► checking ──► sent ──► succeeded
//	              │           ├────► failed
//	              ▼           └────► unknown ──► succeeded | failed | needs_review
//	            failed                 └───────► sent, if it is safe to repeat
//
// docs/at-most-once.md has the reasoning, and what it assumes.
package operation

import (
	"time"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

// Kind is what an operation does to a license.
type Kind string

// The kinds.
const (
	Create Kind = "create"
	Update Kind = "update"
	Delete Kind = "delete"
)

// State is how far an operation has come.
type State string

// The states.
const (
	Queued      State = "queued"
	Checking    State = "checking"
	Sent        State = "sent"
	Unknown     State = "unknown"
	NeedsReview State = "needs_review"
	Succeeded   State = "succeeded"
	Failed      State = "failed"
	Canceled    State = "canceled"
)

// Pending is the status of every state that Keyward will resolve without an admin.
const Pending = "pending"

// Finished reports whether the state is final, and so holds no claim.
func (s State) Finished() bool { return s == Succeeded || s == Failed || s == Canceled }

// Status is the state as a consumer sees it.
func (s State) Status() string {
	if s.Finished() || s == NeedsReview {
		return string(s)
	}
	return Pending
}

// Operation is one write, as the journal last saw it.
type Operation struct {
	ID         string
	ConsumerID string
	Kind       Kind
	// Async is set if it was accepted with 202.
	Async bool
	// Key is the caller's idempotency key, or "".
	Key    string
	Change license.Change
	// Domain is the production domain that the license is to have, or had, or "".
	Domain string
	// LicenseID is "" for a create until it succeeds.
	LicenseID string
	State     State
	// License is the result of a create or an update that succeeded.
	License *license.License
	// Error is why it failed, or why it has not succeeded yet.
	Error      *fault.Error
	CreatedAt  time.Time
	FinishedAt *time.Time
	// SettleAt is the end of the settle window, or nil if it was never sent.
	SettleAt *time.Time

	// AlreadyGone is set for a delete that found the license already gone.
	AlreadyGone bool
	// ReplyLost is set if the write's outcome was ever unknown.
	ReplyLost bool
	// EndedBy is who canceled it or last ruled on it, or nil. Forced is set if that ruling was sent with force.
	EndedBy *event.Actor
	Forced  bool

	// mayQueue is set while the caller waits for the outcome, but has said that it would accept a
	// 202.
	mayQueue bool
	// actor is who asked for it.
	actor event.Actor
	// before is the license to update or delete, as Keyward last knew it. Any of its fields may be
	// missing, and it is zero for a create.
	before  license.License
	intent  intent
	account string
	// claim is what no other unresolved operation of the account may claim, or "". wants is the
	// claim that the operation takes when it starts, and holds is the claim of before.
	claim, wants, holds string
	lease               string
	// wasSent is set if the provider may ever have received it.
	wasSent bool
	// unsettled is what was left of the settle window when the row was read.
	unsettled time.Duration
}

// Cursor returns the operation's place in a list.
func (op Operation) Cursor() cursor.Cursor { return cursor.At(op.CreatedAt, op.ID) }

func (op Operation) request() idempotency.Request {
	return idempotency.Request{ConsumerID: op.ConsumerID, Key: op.Key}
}

// Claim returns what the operation has claimed, or "". Account.ClaimOf gives the same for the
// license that a create makes.
func (op Operation) Claim() string { return op.claim }

// intent is what an update needs besides its Change. The JSON names are a stored format.
type intent struct {
	// Renewal becomes a date in the Change just before the update is sent.
	Renewal *license.Renewal `json:"renewal,omitzero"`
	Reason  string           `json:"reason,omitzero"`
	// Conditional is set if the request had If-Match, so the license must still be as it was then.
	Conditional bool `json:"conditional,omitzero"`
	// Reread is set once the license was read from the provider, just before the write.
	Reread bool `json:"reread,omitzero"`
}

// Write is an operation that is asked for.
type Write struct {
	idempotency.Request
	Kind Kind
	// Target is the license to update or delete.
	Target license.License
	// Change of an update that sets Terms.Suspended must set nothing else. It needs a
	// license.SuspendingDriver, and Reason goes into its event.
	Change license.Change
	Reason string
	// Renewal makes an update with an empty Change a renewal. It needs a license.RepeatingDriver.
	Renewal *license.Renewal
}

// operation returns the operation for w, in its first state. An update takes its claim even if the
// license seems to hold it already, because another write may have changed the license since it was read.
func (w Write) operation(a Account, state State) Operation {
	op := Operation{
		ID: field.NewID("op_"), ConsumerID: w.ConsumerID, Kind: w.Kind, Async: state == Queued, Key: w.Key,
		Change: w.Change, Domain: domainOf(w), LicenseID: w.Target.ID, State: state, account: a.ID,
		mayQueue: w.MayQueue && w.Kind != Create,
		before:   w.Target,
		intent:   intent{Renewal: w.Renewal, Reason: w.Reason, Conditional: w.IfMatch != nil},
		holds:    a.ClaimOf(w.Target),
	}
	op.wants = a.wantedBy(op)
	// A queued write to a license takes its claim later, because an earlier write may hold the same claim.
	if w.Kind == Create || state != Queued {
		op.claim = op.wants
	}
	return op
}

// accepted returns the receipt of an operation that was queued.
func (op Operation) accepted() license.Receipt {
	a := license.Accepted{OperationID: op.ID, Domain: op.Domain, Name: op.Name(), At: op.CreatedAt}
	if op.Kind != Create {
		a.Kind = string(op.Kind)
		a.LicenseID = op.LicenseID
	}
	return license.Receipt{Accepted: &a}
}
