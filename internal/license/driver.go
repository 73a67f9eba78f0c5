package license

import (
	"context"
	"errors"
	"regexp"

	"keyward/internal/fault"
)

// Driver is the API of an outside provider, under one account's credential.
// Keyward's cache and journal turn any Driver into a Provider.
type Driver interface {
	// Ready returns the error that a call would be refused with right now. It does not contact the provider.
	Ready() error
	// Each streams the whole list, and returns the number of pages it took. A license is visited twice if its
	// page had to be fetched again. After an error, a license that was not visited may still exist.
	Each(ctx context.Context, visit func(License)) (pages int, err error)
	Create(ctx context.Context, c Change) (License, error)
	Update(ctx context.Context, key string, c Change) (License, error)
	// Delete fails with ErrNotFound if the license was gone before the call.
	Delete(ctx context.Context, key string) error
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

// ErrDomainTaken refuses a second license for the production domain of holder.
func ErrDomainTaken(holder License) error {
	err := fault.New(fault.DomainTaken, "license %s already has the production domain %s", holder.ID, holder.ProductionDomain())
	err.LicenseID = holder.ID
	return err
}

// plainKey matches the keys that are safe in a URL's path, where other characters could lead to another
// resource.
var plainKey = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

// Sendable reports whether a Driver can name a license by a key.
func Sendable(key string) bool { return plainKey.MatchString(key) }
