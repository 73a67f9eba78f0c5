package httpapi

import (
	"net/http"

	"keyward/internal/consumer"
	"keyward/internal/consumer/auth"
	"keyward/internal/field"
	"keyward/internal/web/wire"
)

type consumerFields struct {
	Name     *string `json:"name"`
	Provider *struct {
		Name    string `json:"name"`
		Token   string `json:"token"`
		Account string `json:"account"`
	} `json:"provider"`
	Abilities   *[]string              `json:"abilities"`
	RateLimit   *int                   `json:"rate_limit_per_minute"`
	MaxLicenses field.Optional[*int]   `json:"max_licenses"`
	MailFrom    field.Optional[string] `json:"mail_from"`
	Active      *bool                  `json:"active"`
}

func (f consumerFields) input() consumer.Input {
	in := consumer.Input{
		Name:        wire.Sent(f.Name),
		Abilities:   wire.Sent(f.Abilities),
		RateLimit:   wire.Sent(f.RateLimit),
		MaxLicenses: f.MaxLicenses,
		MailFrom:    f.MailFrom,
		Active:      wire.Sent(f.Active),
	}
	if f.Provider != nil {
		in.Provider = field.Some(consumer.ProviderInput(*f.Provider))
	}
	return in
}

func (s *Server) me(w http.ResponseWriter, _ *http.Request, c auth.Caller) error {
	me := wire.NewConsumer(c.Consumer)
	me.Abilities = c.Token.Abilities
	me.TokenID = c.Token.ID
	return reply(w, http.StatusOK, me)
}

func (s *Server) listConsumers(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	params := queryOf(r)
	meta := params.page()
	if err := params.check(); err != nil {
		return err
	}
	page, total, err := s.Consumers.List(r.Context(), meta.offset(), meta.PerPage)
	if err != nil {
		return err
	}
	meta.Total = total
	return replyList(w, page, wire.NewConsumer, meta)
}

func (s *Server) createConsumer(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	body, err := decode[consumerFields](r)
	if err != nil {
		return err
	}
	c, token, err := s.Consumers.Create(r.Context(), body.input())
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/api/consumers/"+c.ID)
	return replySecret(w, wire.NewCreatedConsumer(c, token))
}

func (s *Server) getConsumer(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	c, err := s.Consumers.Get(r.Context(), param(r, "id"))
	if err != nil {
		return err
	}
	tagVersion(w, c.Version())
	return reply(w, http.StatusOK, wire.NewConsumer(c))
}

func (s *Server) updateConsumer(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	body, err := decode[consumerFields](r)
	if err != nil {
		return err
	}
	in := body.input()
	in.IfMatch = precondition(r)
	c, err := s.Consumers.Update(r.Context(), param(r, "id"), in)
	if err != nil {
		return err
	}
	tagVersion(w, c.Version())
	return reply(w, http.StatusOK, wire.NewConsumer(c))
}

func (s *Server) deleteConsumer(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	return replyGone(w, s.Consumers.Delete(r.Context(), param(r, "id"), precondition(r)))
}
