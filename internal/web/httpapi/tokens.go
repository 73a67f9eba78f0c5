package httpapi

import (
	"io"
	"net/http"
	"time"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
)

type tokenJSON struct {
	ID         string             `json:"id"`
	Name       string             `json:"name"`
	Abilities  consumer.Abilities `json:"abilities"`
	ExpiresAt  *time.Time         `json:"expires_at"`
	LastUsedAt *time.Time         `json:"last_used_at"`
	CreatedAt  time.Time          `json:"created_at"`
	Token      string             `json:"token,omitempty"`
}

func newTokenJSON(t consumer.Token) tokenJSON {
	return tokenJSON{
		ID: t.ID, Name: t.Name, Abilities: t.Abilities, ExpiresAt: t.ExpiresAt, LastUsedAt: t.LastUsedAt, CreatedAt: t.CreatedAt,
	}
}

func issuedTokenJSON(t consumer.Issued) tokenJSON {
	j := newTokenJSON(t.Token)
	j.Token = t.Secret
	return j
}

// WriteNewToken writes what POST /api/consumers/{id}/tokens answers.
func WriteNewToken(w io.Writer, t consumer.Issued) error { return write(w, issuedTokenJSON(t)) }

type tokenFields struct {
	Name      *string    `json:"name"`
	Abilities *[]string  `json:"abilities"`
	ExpiresAt *timestamp `json:"expires_at"`
}

func (s *Server) listTokens(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	params := queryOf(r)
	meta := params.page()
	if params.err != nil {
		return params.err
	}
	page, total, err := s.Consumers.Tokens(r.Context(), param(r, "id"), meta.offset(), meta.PerPage)
	if err != nil {
		return err
	}
	meta.Total = total
	return replyList(w, page, newTokenJSON, meta)
}

func (s *Server) createToken(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	body, err := decode[tokenFields](r)
	if err != nil {
		return err
	}
	token, err := s.Consumers.Issue(r.Context(), param(r, "id"), consumer.TokenInput{
		Name: sent(body.Name), Abilities: sent(body.Abilities), ExpiresAt: body.ExpiresAt.time(),
	})
	if err != nil {
		return err
	}
	return replySecret(w, issuedTokenJSON(token))
}

func (s *Server) revokeToken(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	return replyGone(w, s.Consumers.Revoke(r.Context(), param(r, "id"), param(r, "token_id")))
}
