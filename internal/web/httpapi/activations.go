package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

// activationJSON is an activation in an answer. Its id and fingerprint are null for a host that takes
// no seat.
type activationJSON struct {
	ID          *string    `json:"id"`
	LicenseID   string     `json:"license_id"`
	Fingerprint *string    `json:"fingerprint"`
	Domain      *string    `json:"domain"`
	Label       *string    `json:"label"`
	CreatedAt   time.Time  `json:"created_at"`
	LastSeenAt  *time.Time `json:"last_seen_at"`
	ExpiresAt   *time.Time `json:"expires_at"`
}

func newActivationJSON(a license.Activation) activationJSON {
	return activationJSON{
		ID:          wire.OrNull(a.ID),
		LicenseID:   a.LicenseID,
		Fingerprint: wire.OrNull(a.Fingerprint),
		Domain:      wire.OrNull(a.Domain),
		Label:       wire.OrNull(a.Label),
		CreatedAt:   a.CreatedAt,
		LastSeenAt:  a.LastSeenAt,
		ExpiresAt:   a.ExpiresAt,
	}
}

type seatFields struct {
	Fingerprint string `json:"fingerprint"`
	Domain      string `json:"domain"`
	Label       string `json:"label"`
}

func (f seatFields) seat() license.Seat {
	return license.Seat{Fingerprint: f.Fingerprint, Domain: f.Domain, Label: f.Label}
}

func (s *Server) listActivations(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	params := queryOf(r)
	after := params.cursor()
	perPage := params.perPage()
	if err := params.check(); err != nil {
		return err
	}
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	page, err := licenses.Activations(r.Context(), param(r, "license"), after, perPage)
	if err != nil {
		return err
	}
	return replyList(w, page.Items, newActivationJSON, standbyMeta{newCursorMeta(page.Next, perPage), staleness(w)})
}

func (s *Server) importActivation(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[struct {
		seatFields
		CreatedAt wire.Time `json:"created_at"`
	}](r)
	if err != nil {
		return err
	}
	seat := body.seat()
	seat.CreatedAt = body.CreatedAt.At
	receipt, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (idempotency.Outcome[license.SeatReceipt], error) {
		return licenses.AddActivation(r.Context(), req, param(r, "license"), seat)
	})
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, newActivationJSON(*receipt.Activation))
}

func (s *Server) deleteActivation(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	_, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (idempotency.Outcome[license.SeatReceipt], error) {
		return licenses.RemoveActivation(r.Context(), req, param(r, "license"), param(r, "id"))
	})
	return replyGone(w, err)
}
