package httpapi

import (
	"net/http"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/web/wire"
)

type tokenFields struct {
	Name      *string    `json:"name"`
	Abilities *[]string  `json:"abilities"`
	ExpiresAt *wire.Time `json:"expires_at"`
}

func (s *Server) listTokens(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	params := queryOf(r)
	meta := params.page()
	if err := params.check(); err != nil {
		return err
	}
	page, total, err := s.Consumers.Tokens(r.Context(), param(r, "id"), meta.offset(), meta.PerPage)
	if err != nil {
		return err
	}
	meta.Total = total
	return replyList(w, page, wire.NewToken, meta)
}

func (s *Server) createToken(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	body, err := decode[tokenFields](r)
	if err != nil {
		return err
	}
	token, err := s.Consumers.Issue(r.Context(), param(r, "id"), consumer.TokenInput{
		Name: wire.Sent(body.Name), Abilities: wire.Sent(body.Abilities), ExpiresAt: body.ExpiresAt.Pointer(),
	})
	if err != nil {
		return err
	}
	return replySecret(w, wire.NewIssuedToken(token))
}

func (s *Server) revokeToken(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	return replyGone(w, s.Consumers.Revoke(r.Context(), param(r, "id"), param(r, "token_id")))
}
