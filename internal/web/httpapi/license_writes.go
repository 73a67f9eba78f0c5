package httpapi

import (
	"context"
	"net/http"
	"strings"

	"keyward/internal/consumer/auth"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

type licenseWrite func(license.Service, idempotency.Request) (license.Outcome, error)

// changeAndShow runs a write, and answers with the changed license, or with the operation if the write
// was queued.
func (s *Server) changeAndShow(w http.ResponseWriter, r *http.Request, c auth.Caller, write licenseWrite) error {
	receipt, err := change(s, w, r, c, write)
	if err != nil {
		return err
	}
	if receipt.Accepted != nil {
		return replyAccepted(w, r, *receipt.Accepted)
	}
	return s.replyLicense(w, c, http.StatusOK, *receipt.License)
}

func (s *Server) replyLicense(w http.ResponseWriter, c auth.Caller, status int, l license.License) error {
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return err
	}
	show := licenseView(licenses.Features())
	tagVersion(w, l.Version())
	return reply(w, status, show(l))
}

func replyAccepted(w http.ResponseWriter, r *http.Request, accepted license.Accepted) error {
	key, _ := idempotencyKey(r)
	w.Header().Set("Location", "/api/operations/"+accepted.OperationID)
	w.Header().Set("Preference-Applied", "respond-async")
	return reply(w, http.StatusAccepted, acceptedJSON(accepted, key))
}

func prefersAsync(r *http.Request) bool {
	for preference := range strings.SplitSeq(strings.Join(r.Header.Values("Prefer"), ","), ",") {
		name, _, _ := strings.Cut(preference, ";")
		if strings.EqualFold(strings.TrimSpace(name), "respond-async") {
			return true
		}
	}
	return false
}

func (s *Server) createLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[wire.LicenseFields](r)
	if err != nil {
		return err
	}
	receipt, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Create(r.Context(), req, body.Input(), prefersAsync(r))
	})
	if err != nil {
		return err
	}
	if receipt.Accepted != nil {
		return replyAccepted(w, r, *receipt.Accepted)
	}
	w.Header().Set("Location", "/api/licenses/"+receipt.License.ID)
	return s.replyLicense(w, c, http.StatusCreated, *receipt.License)
}

func (s *Server) updateLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[wire.LicenseFields](r)
	if err != nil {
		return err
	}
	return s.changeAndShow(w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Update(r.Context(), req, param(r, "license"), body.Input())
	})
}

func (s *Server) deleteLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	receipt, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Delete(r.Context(), req, param(r, "license"))
	})
	if receipt.Accepted != nil {
		return replyAccepted(w, r, *receipt.Accepted)
	}
	return replyGone(w, err)
}

func (s *Server) setSuspended(suspended bool) handler {
	return func(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
		body, err := decodeOptional[struct {
			Reason string `json:"reason"`
		}](r)
		if err != nil {
			return err
		}
		return s.changeAndShow(w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
			return licenses.SetSuspended(r.Context(), req, param(r, "license"), suspended, body.Reason)
		})
	}
}

func (s *Server) renewLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decodeOptional[struct {
		Until field.Optional[*wire.Time]     `json:"until"`
		By    field.Optional[license.Period] `json:"by"`
	}](r)
	if err != nil {
		return err
	}
	renewal := license.Renewal{Until: body.Until.Value.Pointer(), By: license.Period(field.Trim(string(body.By.Value)))}
	// An empty until or by most often comes from a payment that lacked the date. Renewing by the plan's
	// period instead would be wrong, because that is not safe to repeat.
	if (body.Until.Set || body.By.Set) && renewal == (license.Renewal{}) {
		return fault.Invalid("body", "has an empty until or by; send {} to renew by the plan's period")
	}
	return s.changeAndShow(w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Renew(r.Context(), req, param(r, "license"), renewal)
	})
}

// meterWrite is Service.Use or Service.TopUp.
type meterWrite func(license.Service, context.Context, idempotency.Request, string, license.Usage) (idempotency.Outcome[license.Reading], error)

func (s *Server) changeMeter(write meterWrite) handler {
	return func(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
		usage, err := decode[license.Usage](r)
		if err != nil {
			return err
		}
		reading, err := change(s, w, r, c, func(licenses license.Service, req idempotency.Request) (idempotency.Outcome[license.Reading], error) {
			return write(licenses, r.Context(), req, param(r, "license"), usage)
		})
		if err != nil {
			return err
		}
		return reply(w, http.StatusOK, reading)
	}
}

func (s *Server) rotateLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return s.changeAndShow(w, r, c, func(licenses license.Service, req idempotency.Request) (license.Outcome, error) {
		return licenses.Rotate(r.Context(), req, param(r, "license"))
	})
}
