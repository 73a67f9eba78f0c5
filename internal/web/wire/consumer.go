package wire

import (
	"time"

	"keyward/internal/consumer"
)

// Consumer is a consumer, and for a new one its token.
type Consumer struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Provider struct {
		Name    string `json:"name"`
		Account string `json:"account,omitzero"`
	} `json:"provider"`
	Abilities   consumer.Abilities `json:"abilities"`
	RateLimit   int                `json:"rate_limit_per_minute"`
	MaxLicenses *int               `json:"max_licenses"`
	MailFrom    *string            `json:"mail_from"`
	Active      bool               `json:"active"`
	CreatedAt   time.Time          `json:"created_at"`
	UpdatedAt   time.Time          `json:"updated_at"`
	Token       string             `json:"token,omitempty"`
	TokenID     string             `json:"token_id,omitempty"`
}

// NewConsumer shows a consumer.
func NewConsumer(c consumer.Consumer) Consumer {
	j := Consumer{
		ID: c.ID, Name: c.Name, Abilities: c.Abilities, RateLimit: c.RateLimit, MaxLicenses: c.MaxLicenses,
		Active: c.Active, CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt,
	}
	j.Provider.Name = c.Account.Provider
	j.Provider.Account = c.Account.Name
	j.MailFrom = OrNull(c.MailFrom)
	return j
}

// NewCreatedConsumer shows a consumer with its first token.
func NewCreatedConsumer(c consumer.Consumer, token consumer.Issued) Consumer {
	j := NewConsumer(c)
	j.Token = token.Secret
	return j
}

// Token is a token, and for a new one its secret.
type Token struct {
	ID         string             `json:"id"`
	Name       string             `json:"name"`
	Abilities  consumer.Abilities `json:"abilities"`
	ExpiresAt  *time.Time         `json:"expires_at"`
	LastUsedAt *time.Time         `json:"last_used_at"`
	CreatedAt  time.Time          `json:"created_at"`
	Token      string             `json:"token,omitempty"`
}

// NewToken shows a token.
func NewToken(t consumer.Token) Token {
	return Token{
		ID: t.ID, Name: t.Name, Abilities: t.Abilities, ExpiresAt: t.ExpiresAt, LastUsedAt: t.LastUsedAt, CreatedAt: t.CreatedAt,
	}
}

// NewIssuedToken shows a token with its secret.
func NewIssuedToken(t consumer.Issued) Token {
	j := NewToken(t.Token)
	j.Token = t.Secret
	return j
}
