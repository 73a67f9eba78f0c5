package license

import (
	"context"
	"errors"
	"slices"
)

// Driver is the API of an outside provider, for one account. Keyward's cache and journal turn any Driver into
// a Provider.
//
// A driver must also be a ClaimingDriver or a RepeatingDriver, which are the two ways to create a license at
// most once. The interfaces in driver_options.go are optional.
type Driver interface {
	Traits() Traits
	// Identify returns what an id or a key tells of its license, without a call. It leaves out a part that
	// it cannot work out, or that could not be sent to the provider.
	Identify(ref string) Handle
	// CheckCreate refuses a create that the provider could not take. It makes no call.
	CheckCreate(c Change) error
	// CheckUpdate does the same for an update.
	CheckUpdate(c Change) error

	// Ready returns the error that a call would be refused with right now. It does not contact the provider.
	Ready() error
	// Each streams the whole list, and returns the number of pages it took. A license is visited twice if its
	// page had to be fetched again. After an error, a license that was not visited may still exist.
	Each(ctx context.Context, visit func(License)) (pages int, err error)
	// Create gets the same operation id each time that the same create is sent. Create and Update ignore
	// the tags in c.
	Create(ctx context.Context, operationID string, c Change) (License, error)
	Update(ctx context.Context, h Handle, c Change) (License, error)
	// Delete fails with ErrNotFound if the license was gone before the call.
	Delete(ctx context.Context, h Handle) error
}

// ClaimingDriver is for a provider that takes a repeated create for a new order. The journal sends such a
// create once, and if the answer is lost, it looks in the list for the license that has the create's claim.
type ClaimingDriver interface {
	Driver
	// Claim returns what l has that no other license of the account may have, or "". The journal also asks
	// about licenses that have only the fields of a Change.
	Claim(l License) string
	// ErrTaken refuses a write that claims what holder has.
	ErrTaken(holder License) error
}

// RepeatingDriver is for a provider on which every write is safe to repeat. A create is safe because the
// operation decides the license's id, and the provider refuses an id that is in use. Create then returns the
// license with that id, or else ErrOutcomeUnknown. If an answer is lost, the journal gets the license, and
// sends the write again unless it shows.
type RepeatingDriver interface {
	GettingDriver
	// IDFor returns the id of the license that an operation creates.
	IDFor(operationID string) string
}

// Traits are the facts about a provider that hold for all of its accounts.
type Traits struct {
	// Fields has the API's names of the fields that the provider keeps, such as "name" and "expires_at".
	// Keyward keeps the tags, so they are not among them.
	Fields []string
	// Fixed has those of the Fields that only a create may set.
	Fixed []string
	// NeedsPlan is set if every license must be on a plan.
	NeedsPlan bool
	// ListMaySkip is set if a delete during Each can move another license to a page that was already read.
	ListMaySkip bool
}

// Has reports whether the provider keeps a field.
func (t Traits) Has(name string) bool { return slices.Contains(t.Fields, name) }

// Handle names a license to its provider. The driver made the ID, so it can turn it back into the provider's
// own. A write is given both parts.
type Handle struct{ ID, Key string }

// Handle returns the license's id and key.
func (l License) Handle() Handle { return Handle{ID: l.ID, Key: l.Key} }

// Access is what a driver needs to reach one account.
type Access struct {
	Token string
	// Account is the provider's name for the account, or "" if the token alone tells the provider.
	Account string
}

// Written is a write that a provider is known to have carried out.
type Written struct {
	ID string
	// License is nil if the write deleted the license.
	License *License
}

// ErrOutcomeUnknown is in the chain of a Driver's error when the write may
// have taken effect all the same.
var ErrOutcomeUnknown = errors.New("the outcome is unknown")
