package httpapi

import (
	"net/http"

	"keyward/internal/consumer/auth"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/mail"
	"keyward/internal/platform/ratelimit"
)

func (s *Server) sendKey(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	_, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return s.Mail.SendKey(r.Context(), c.Consumer, licenses, req, param(r, "license"))
	})
	return replyMailQueued(w, err)
}

func (s *Server) recoverKeys(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[struct {
		ConsumerID string `json:"consumer"`
		Email      string `json:"email"`
	}](r)
	if err != nil {
		return err
	}
	logConsumer(r, f.ConsumerID)
	request := mail.RecoveryRequest{ConsumerID: f.ConsumerID, Email: f.Email}
	if !exchangeOf(r).entry.WithToken {
		request.Client = s.ClientOf(r)
	}
	return replyMailQueued(w, s.Mail.Recover(r.Context(), request))
}

// ClientOf returns the name under which the request's network address is rate limited.
func (s *Server) ClientOf(r *http.Request) string { return ratelimit.Client(clientOf(r)) }

// replyMailQueued answers that a mail is queued, unless there is an error.
func replyMailQueued(w http.ResponseWriter, err error) error {
	if err != nil {
		return err
	}
	return reply(w, http.StatusAccepted, struct{}{})
}
