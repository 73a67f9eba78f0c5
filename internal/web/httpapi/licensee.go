package httpapi

import (
	"net/http"

	"keyward/internal/license"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/web/wire"
)

type credentialFields struct {
	ConsumerID string `json:"consumer"`
	Key        string `json:"key"`
}

type questionFields struct {
	credentialFields
	Domain       string     `json:"domain"`
	Fingerprint  string     `json:"fingerprint"`
	Product      string     `json:"product"`
	ReleasedAt   *wire.Time `json:"released_at"`
	Entitlements []string   `json:"entitlements"`
}

type activationFields struct {
	credentialFields
	seatFields
}

func (s *Server) ask(r *http.Request, f questionFields, nonce string) (license.Answer, error) {
	logConsumer(r, f.ConsumerID)
	return s.Licensees.Validate(r.Context(), license.Question{
		Credential:   license.Credential(f.credentialFields),
		Domain:       f.Domain,
		Fingerprint:  f.Fingerprint,
		Product:      f.Product,
		ReleasedAt:   f.ReleasedAt.Pointer(),
		Entitlements: f.Entitlements,
		Nonce:        nonce,
	})
}

func (s *Server) validate(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[questionFields](r)
	if err != nil {
		return err
	}
	answer, err := s.ask(r, f, "")
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newVerdictJSON(answer))
}

func (s *Server) activate(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[struct {
		activationFields
		Product string `json:"product"`
	}](r)
	if err != nil {
		return err
	}
	logConsumer(r, f.ConsumerID)
	activation, match, err := s.Licensees.Activate(actingAs(r, licensee).Context(), license.Credential(f.credentialFields), f.seat(), f.Product)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, struct {
		activationJSON
		allowanceJSON
	}{newActivationJSON(activation), newAllowanceJSON(match)})
}

func (s *Server) deactivate(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[activationFields](r)
	if err != nil {
		return err
	}
	logConsumer(r, f.ConsumerID)
	return replyGone(w, s.Licensees.Deactivate(actingAs(r, licensee).Context(), license.Credential(f.credentialFields), f.seat()))
}

func (s *Server) heartbeat(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[struct {
		credentialFields
		Fingerprint string `json:"fingerprint"`
		Domain      string `json:"domain"`
	}](r)
	if err != nil {
		return err
	}
	logConsumer(r, f.ConsumerID)
	a, err := s.Licensees.Heartbeat(r.Context(), license.Credential(f.credentialFields), license.Seat{Fingerprint: f.Fingerprint, Domain: f.Domain})
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newActivationJSON(a))
}

func (s *Server) startTrial(w http.ResponseWriter, r *http.Request) error {
	f, err := decode[struct {
		ConsumerID string `json:"consumer"`
		Plan       string `json:"plan"`
		Email      string `json:"email"`
		seatFields
	}](r)
	if err != nil {
		return err
	}
	logConsumer(r, f.ConsumerID)
	answer, started, err := s.Licensees.StartTrial(actingAs(r, licensee).Context(), license.Trial{
		ConsumerID: f.ConsumerID,
		Plan:       f.Plan,
		Seat:       f.seat(),
		Email:      f.Email,
		From:       ratelimit.Client(clientOf(r)),
	})
	if err != nil {
		return err
	}
	status := http.StatusOK
	if started {
		status = http.StatusCreated
	}
	w.Header().Set("Cache-Control", "no-store")
	return reply(w, status, struct {
		Key string `json:"key"`
		verdictJSON
	}{answer.Question.Key, newVerdictJSON(answer)})
}
