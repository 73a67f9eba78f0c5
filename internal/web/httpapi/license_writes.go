package httpapi

import (
	"net/http"
	"strings"
	"unicode/utf8"

	"keyward/internal/consumer/auth"
	"keyward/internal/fault"
	"keyward/internal/license"
)

const maxIdempotencyKey = 255

type licenseWrite func(license.Service, license.Request) (license.Receipt, error)

// change runs a write to the caller's licenses, under its Idempotency-Key.
func (s *Server) change(w http.ResponseWriter, r *http.Request, c auth.Caller, write licenseWrite) (license.Receipt, error) {
	key, err := idempotencyKey(r)
	if err != nil {
		return license.Receipt{}, err
	}
	// The generation from admission is as old as the body was slow.
	licenses, err := s.Licenses(c.Consumer, "")
	if err != nil {
		return license.Receipt{}, err
	}
	receipt, err := write(licenses, license.Request{ConsumerID: c.Consumer.ID, Key: key, Async: prefersAsync(r)})
	if receipt.Replayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	return receipt, err
}

// changeAndShow is change, answered with the license as it then is.
func (s *Server) changeAndShow(w http.ResponseWriter, r *http.Request, c auth.Caller, write licenseWrite) error {
	receipt, err := s.change(w, r, c, write)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newLicenseJSON(*receipt.License))
}

// idempotencyKey refuses an empty header, which is most often a variable that
// was never set: its sender believes itself protected.
func idempotencyKey(r *http.Request) (string, error) {
	values := r.Header.Values("Idempotency-Key")
	if len(values) == 0 {
		return "", nil
	}
	key := values[0]
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		key = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(key[1 : len(key)-1])
	}
	if len(values) > 1 || key == "" || !isText(key) || utf8.RuneCountInString(key) > maxIdempotencyKey {
		return "", fault.Invalid("Idempotency-Key", "must be sent once, with 1 to 255 characters")
	}
	return key, nil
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
	receipt, err := s.change(w, r, c, func(licenses license.Service, req license.Request) (license.Receipt, error) {
		return licenses.Create(r.Context(), req, body.input())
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
	return s.changeAndShow(w, r, c, func(licenses license.Service, req license.Request) (license.Receipt, error) {
		return licenses.Update(r.Context(), req, param(r, "license"), body.input())
	})
}

func (s *Server) deleteLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	_, err := s.change(w, r, c, func(licenses license.Service, req license.Request) (license.Receipt, error) {
		return licenses.Delete(r.Context(), req, param(r, "license"))
	})
	return replyGone(w, err)
}

func (s *Server) suspendLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return s.changeAndShow(w, r, c, func(licenses license.Service, req license.Request) (license.Receipt, error) {
		return licenses.SetSuspended(r.Context(), req, param(r, "license"), true)
	})
}

func (s *Server) reinstateLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return s.changeAndShow(w, r, c, func(licenses license.Service, req license.Request) (license.Receipt, error) {
		return licenses.SetSuspended(r.Context(), req, param(r, "license"), false)
	})
}

func (s *Server) rotateLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return s.changeAndShow(w, r, c, func(licenses license.Service, req license.Request) (license.Receipt, error) {
		return licenses.Rotate(r.Context(), req, param(r, "license"))
	})
}
