// Package consumer keeps the applications that call Keyward: their tokens,
// abilities and encrypted provider credentials.
package consumer

import (
	"slices"
	"time"

	"keyward/internal/fault"
)

// Local is the name of the built-in provider, which needs no credential.
const Local = "local"

// ErrNotFound is the answer for an unknown consumer.
var ErrNotFound = fault.New(fault.NotFound, "there is no such consumer")

// Consumer is an application that calls the API.
type Consumer struct {
	ID      string
	Name    string
	Account Account
	// Abilities apply to each of the consumer's tokens that was not given abilities of its own.
	Abilities Abilities
	RateLimit int
	// MaxLicenses caps an outside account: the consumer cannot create a license beyond this many. It
	// is nil for no cap.
	MaxLicenses *int
	// MailFrom is the sender of the mail to its customers. It is empty for a consumer that sends none.
	MailFrom string
	// Active is false while the consumer is locked out.
	Active bool
	// LetInAt is when its latest lock-out ended, or nil if none has.
	LetInAt   *time.Time
	Revision  int64
	CreatedAt time.Time
	UpdatedAt time.Time
}

// Defaults returns a new consumer before any input.
func Defaults() Consumer {
	return Consumer{Account: Account{Provider: Local}, Abilities: defaultAbilities(), RateLimit: defaultRateLimit, Active: true}
}

// Ability is one thing that a token may do.
type Ability string

// The abilities.
const (
	ReadLicenses    Ability = "licenses:read"
	WriteLicenses   Ability = "licenses:write"
	DeleteLicenses  Ability = "licenses:delete"
	ManageConsumers Ability = "consumers:manage"
)

// Abilities is a set of abilities, in the order of AllAbilities.
type Abilities []Ability

// AllAbilities returns every ability.
func AllAbilities() Abilities { return append(defaultAbilities(), ManageConsumers) }

func defaultAbilities() Abilities { return Abilities{ReadLicenses, WriteLicenses, DeleteLicenses} }

// Has reports whether the set holds the ability.
func (as Abilities) Has(a Ability) bool { return slices.Contains(as, a) }

// Names returns the set in the form that Input takes.
func (as Abilities) Names() []string {
	names := make([]string, len(as))
	for i, a := range as {
		names[i] = string(a)
	}
	return names
}
