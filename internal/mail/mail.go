// Package mail sends a vendor's customers their keys and reminders. A change queues its mail in its
// own transaction. The queue names only the license: the key and the text are read when the mail is sent.
package mail

import (
	"log/slog"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/platform/smtp"
)

// Kind is what a mail is for.
type Kind string

// The kinds.
const (
	// Key gives a customer the key of one license.
	Key Kind = "key"
	// Expiry reminds a customer that a license is about to expire.
	Expiry Kind = "expiry"
	// Updates reminds a customer that a license's updates are about to end.
	Updates Kind = "updates"
	// Recovery gives an address all of its keys.
	Recovery Kind = "recovery"
)

// State is what has become of a mail.
type State string

// The states.
const (
	Waiting State = "waiting"
	// Sent means that the mail server has accepted the mail.
	Sent   State = "sent"
	Failed State = "failed"
)

// Service is the use cases of mail, and its background work.
type Service struct {
	db      *postgres.DB
	server  smtp.Server
	limiter *ratelimit.Limiter
	log     *slog.Logger
}

// NewService returns a service that sends through a server. With the zero server it sends nothing.
func NewService(db *postgres.DB, server smtp.Server, limiter *ratelimit.Limiter, log *slog.Logger) *Service {
	return &Service{db: db, server: server, limiter: limiter, log: log}
}

// HasServer reports whether SMTP_URL is set.
func (s *Service) HasServer() bool { return !s.server.IsZero() }

const (
	// hasSender is the condition under which mail is queued for the consumer c.
	hasSender = `c.mail_from <> ''`
	// sendsMail is the condition under which that mail goes out. It waits while the consumer is locked out.
	sendsMail = `(` + hasSender + ` AND c.active)`
)

// CheckOn returns why a consumer's mail is off, or nil if it is on.
func (s *Service) CheckOn(c consumer.Consumer) error {
	switch {
	case c.Account.Provider != consumer.Local:
		return license.Unsupported("mail")
	case !s.HasServer():
		return fault.New(fault.MailOff, "mail is off, because this Keyward has no SMTP_URL")
	case c.MailFrom == "":
		return fault.New(fault.MailOff, "mail is off until an admin gives this consumer a sender (mail_from)")
	case !c.Active:
		return fault.New(fault.MailOff, "no mail goes out until this consumer is let in again")
	}
	return nil
}
