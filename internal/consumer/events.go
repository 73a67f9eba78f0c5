package consumer

import (
	"reflect"
	"slices"

	"keyward/internal/event"
)

func (c Consumer) event(t event.Type) event.Event {
	return event.Event{Type: t, ConsumerID: c.ID, SubjectID: c.ID, Details: event.Details{
		Name: c.Name, Provider: c.Account.Provider, Abilities: c.Abilities.Names(),
	}}
}

func (t Token) event(what event.Type, consumerID string) event.Event {
	return event.Event{Type: what, ConsumerID: consumerID, SubjectID: t.ID, Details: event.Details{
		Name: t.Name, Abilities: t.Abilities.Names(),
	}}
}

// differences names the fields in which c is not as it was.
func (c Consumer) differences(was Consumer) []string {
	var names []string
	note := func(name string, differs bool) {
		if differs {
			names = append(names, name)
		}
	}
	note("abilities", !slices.Equal(c.Abilities, was.Abilities))
	note("active", c.Active != was.Active)
	note("max_licenses", !reflect.DeepEqual(c.MaxLicenses, was.MaxLicenses))
	note("name", c.Name != was.Name)
	note("provider", c.Account.ID != was.Account.ID)
	note("rate_limit_per_minute", c.RateLimit != was.RateLimit)
	return names
}
