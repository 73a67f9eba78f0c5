package consumer

import "keyward/internal/event"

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

// audited is the fields of a consumer that an update can change, under the API's names.
type audited struct {
	Abilities   []string        `json:"abilities"`
	Active      bool            `json:"active"`
	MailFrom    string          `json:"mail_from"`
	MaxLicenses *int            `json:"max_licenses"`
	Name        string          `json:"name"`
	Provider    auditedProvider `json:"provider"`
	RateLimit   int             `json:"rate_limit_per_minute"`
}

// auditedProvider has the account's id in place of the provider token, which is a secret.
type auditedProvider struct {
	Name    string `json:"name"`
	Account string `json:"account"`
	// AccountName is what the API calls provider.account.
	AccountName string `json:"account_name,omitzero"`
}

func (c Consumer) audited() audited {
	return audited{
		Abilities: c.Abilities.Names(), Active: c.Active, MailFrom: c.MailFrom, MaxLicenses: c.MaxLicenses, Name: c.Name, RateLimit: c.RateLimit,
		Provider: auditedProvider{Name: c.Account.Provider, Account: c.Account.ID, AccountName: c.Account.Name},
	}
}
