package httpapi

import (
	"context"
	"net/http"

	"keyward/internal/consumer/auth"
	"keyward/internal/provider/tuning"
)

type providerSettingsJSON struct {
	tuning.Overrides
	Own    tuning.Overrides `json:"overrides"`
	Fitted bool             `json:"attempts_fitted,omitzero"`
	Held   bool             `json:"held"`
}

// withAccount calls do on the provider account of the consumer in the path, and answers with the
// settings that do returns.
func (s *Server) withAccount(w http.ResponseWriter, r *http.Request, do func(context.Context, tuning.Account) (tuning.Settings, error)) error {
	c, err := s.Consumers.Get(r.Context(), param(r, "id"))
	if err != nil {
		return err
	}
	account, err := tuning.AccountOf(c.Account.ID, c.Account.Provider, c.ID)
	if err != nil {
		return err
	}
	settings, err := do(r.Context(), account)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, providerSettingsJSON{Overrides: settings.InForce, Own: settings.Overrides, Fitted: settings.Fitted, Held: settings.Held})
}

func (s *Server) getProviderSettings(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	return s.withAccount(w, r, s.Tuning.Get)
}

func (s *Server) putProviderSettings(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	overrides, err := decode[tuning.Overrides](r)
	if err != nil {
		return err
	}
	return s.withAccount(w, r, func(ctx context.Context, a tuning.Account) (tuning.Settings, error) {
		return s.Tuning.Put(ctx, a, overrides)
	})
}

func (s *Server) holdAccount(hold bool) handler {
	return func(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
		return s.withAccount(w, r, func(ctx context.Context, a tuning.Account) (tuning.Settings, error) {
			return s.Tuning.Hold(ctx, a, hold)
		})
	}
}

type checkJSON struct {
	OK    bool `json:"ok"`
	Sites int  `json:"sites"`
}

func (s *Server) checkConsumer(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	c, err := s.Consumers.Get(r.Context(), param(r, "id"))
	if err != nil {
		return err
	}
	licenses, err := s.Licenses(c)
	if err != nil {
		return err
	}
	ok, sites, err := licenses.Check(r.Context())
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, checkJSON{OK: ok, Sites: sites})
}
