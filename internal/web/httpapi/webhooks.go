package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/event/webhook"
	"keyward/internal/fault"
	"keyward/internal/web/wire"
)

// webhookHandler serves both the admin's route and the consumer's own.
type webhookHandler func(http.ResponseWriter, *http.Request, webhook.Manager) error

// asAdmin has h work on the webhooks of the consumer that the path names.
func asAdmin(h webhookHandler) handler {
	return func(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
		return h(w, r, webhook.AsAdmin(param(r, "id")))
	}
}

// asOwner has h work on the caller's own webhooks. The token needs the abilities that webhook.AsOwner names.
func asOwner(h webhookHandler) handler {
	return func(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
		m, err := webhook.AsOwner(c.Grant)
		if err != nil {
			return err
		}
		return h(w, r, m)
	}
}

type webhookJSON struct {
	ID          string       `json:"id"`
	URL         string       `json:"url"`
	Events      []event.Type `json:"events"`
	HeaderNames []string     `json:"header_names"`
	Active      bool         `json:"active"`
	PausedUntil *time.Time   `json:"paused_until"`
	TokenID     *string      `json:"token_id"`
	CreatedAt   time.Time    `json:"created_at"`
	Secret      string       `json:"secret,omitempty"`
}

func newWebhookJSON(w webhook.Webhook) webhookJSON {
	return webhookJSON{
		ID:          w.ID,
		URL:         w.URL,
		Events:      w.Events,
		HeaderNames: w.HeaderNames,
		Active:      w.Active,
		PausedUntil: w.PausedUntil,
		TokenID:     wire.OrNull(w.TokenID),
		CreatedAt:   w.CreatedAt,
	}
}

type webhookFields struct {
	URL     string            `json:"url"`
	Events  []string          `json:"events"`
	Headers map[string]string `json:"headers"`
}

func (s *Server) listWebhooks(w http.ResponseWriter, r *http.Request, m webhook.Manager) error {
	params := queryOf(r)
	meta := params.page()
	if err := params.check(); err != nil {
		return err
	}
	page, total, err := s.Webhooks.List(r.Context(), m, meta.offset(), meta.PerPage)
	if err != nil {
		return err
	}
	meta.Total = total
	return replyList(w, page, newWebhookJSON, meta)
}

func (s *Server) createWebhook(w http.ResponseWriter, r *http.Request, m webhook.Manager) error {
	body, err := decode[webhookFields](r)
	if err != nil {
		return err
	}
	hook, secret, err := s.Webhooks.Create(r.Context(), m, webhook.Input(body))
	if err != nil {
		return err
	}
	created := newWebhookJSON(hook)
	created.Secret = secret
	return replySecret(w, created)
}

func (s *Server) switchWebhook(w http.ResponseWriter, r *http.Request, m webhook.Manager) error {
	body, err := decode[struct {
		Active *bool `json:"active"`
	}](r)
	if err != nil {
		return err
	}
	if body.Active == nil {
		return fault.Invalid("active", "must be true or false")
	}
	hook, err := s.Webhooks.Switch(r.Context(), m, param(r, "webhook_id"), *body.Active)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newWebhookJSON(hook))
}

func (s *Server) deleteWebhook(w http.ResponseWriter, r *http.Request, m webhook.Manager) error {
	return replyGone(w, s.Webhooks.Delete(r.Context(), m, param(r, "webhook_id")))
}

type attemptJSON struct {
	ID         string     `json:"id"`
	EventID    string     `json:"event_id"`
	EventType  event.Type `json:"event_type"`
	Attempt    int        `json:"attempt"`
	Delivered  bool       `json:"delivered"`
	Status     *int       `json:"status"`
	Error      *string    `json:"error"`
	DurationMS float64    `json:"duration_ms"`
	CreatedAt  time.Time  `json:"created_at"`
}

func newAttemptJSON(a webhook.Attempt) attemptJSON {
	return attemptJSON{
		ID:         a.ID,
		EventID:    a.EventID,
		EventType:  a.EventType,
		Attempt:    a.Number,
		Delivered:  a.Error == "",
		Status:     wire.OrNull(a.Status),
		Error:      wire.OrNull(a.Error),
		DurationMS: milliseconds(a.Duration),
		CreatedAt:  a.CreatedAt,
	}
}

func (s *Server) listAttempts(w http.ResponseWriter, r *http.Request, m webhook.Manager) error {
	params := queryOf(r)
	after := params.cursor()
	perPage := params.perPage()
	if err := params.check(); err != nil {
		return err
	}
	page, err := s.Webhooks.Attempts(r.Context(), m, param(r, "webhook_id"), after, perPage)
	if err != nil {
		return err
	}
	return replyList(w, page.Items, newAttemptJSON, newCursorMeta(page.Next, perPage))
}

type resentJSON struct {
	WebhookID string `json:"webhook_id"`
	EventID   string `json:"event_id"`
}

func (s *Server) resendEvent(w http.ResponseWriter, r *http.Request, m webhook.Manager) error {
	d := event.Delivery{WebhookID: param(r, "webhook_id"), EventID: param(r, "event_id")}
	if err := s.Webhooks.Resend(r.Context(), m, d); err != nil {
		return err
	}
	return reply(w, http.StatusAccepted, resentJSON{WebhookID: d.WebhookID, EventID: d.EventID})
}
