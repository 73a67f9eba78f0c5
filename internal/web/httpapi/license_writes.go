package httpapi

import (
	"net/http"
	"strings"

	"keyward/internal/consumer/auth"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

type licenseWrite func(license.Service, idempotency.Request) (license.Outcome, error)

// changeAndShow is change, answered with the license as it then is.
func (s *Server) changeAndShow(w http.ResponseWriter, r *http.Request, c auth.Caller, write licenseWrite) error {
	receipt, err := change(s, w, r, c, write)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newLicenseJSON(*receipt.License))
}

func prefersAsync(r *http.Request) bool {
	for preference := range strings.SplitSeq(strings.Join(r.Header.Values("Prefer"), ","), ",") {
		if name, _, _ := strings.Cut(preference, ";"); strings.EqualFold(strings.TrimSpace(name), "respond-async") {
			return true
		}
	}
	return false
}

func (s *Server) createLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[licenseFields](r)
	if err != nil {
		return err
	}
	receipt, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Create(r.Context(), req, body.input(), prefersAsync(r))
	})
	if err != nil {
		return err
	}
	if accepted := receipt.Accepted; accepted != nil {
		key, _ := idempotencyKey(r)
		w.Header().Set("Location", "/api/operations/"+accepted.OperationID)
		w.Header().Set("Preference-Applied", "respond-async")
		return reply(w, http.StatusAccepted, acceptedJSON(*accepted, key))
	}
	w.Header().Set("Location", "/api/licenses/"+receipt.License.ID)
	return reply(w, http.StatusCreated, newLicenseJSON(*receipt.License))
}

func (s *Server) updateLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[licenseFields](r)
	if err != nil {
		return err
	}
	return s.changeAndShow(w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Update(r.Context(), req, param(r, "license"), body.input())
	})
}

func (s *Server) deleteLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	_, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Delete(r.Context(), req, param(r, "license"))
	})
	return replyGone(w, err)
}

func (s *Server) suspendLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return s.changeAndShow(w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.SetSuspended(r.Context(), req, param(r, "license"), true)
	})
}

func (s *Server) reinstateLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return s.changeAndShow(w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.SetSuspended(r.Context(), req, param(r, "license"), false)
	})
}

func (s *Server) rotateLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return s.changeAndShow(w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Rotate(r.Context(), req, param(r, "license"))
	})
}
