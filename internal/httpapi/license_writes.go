package httpapi

import (
	"net/http"

	"keyward/internal/auth"
	"keyward/internal/license"
)

// writing returns what a license write starts from.
func (s *Server) writing(_ *http.Request, c auth.Caller) (license.Service, license.Request, error) {
	licenses, err := s.Licenses(c.Consumer, c.Generation)
	return licenses, license.Request{ConsumerID: c.Consumer.ID}, err
}

func (s *Server) createLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[licenseFields](r)
	if err != nil {
		return err
	}
	licenses, req, err := s.writing(r, c)
	if err != nil {
		return err
	}
	receipt, err := licenses.Create(r.Context(), req, body.input())
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/api/licenses/"+receipt.License.ID)
	return reply(w, http.StatusCreated, newLicenseJSON(*receipt.License))
}

func (s *Server) updateLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	body, err := decode[licenseFields](r)
	if err != nil {
		return err
	}
	licenses, req, err := s.writing(r, c)
	if err != nil {
		return err
	}
	receipt, err := licenses.Update(r.Context(), req, param(r, "license"), body.input())
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, newLicenseJSON(*receipt.License))
}

func (s *Server) deleteLicense(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	licenses, req, err := s.writing(r, c)
	if err == nil {
		_, err = licenses.Delete(r.Context(), req, param(r, "license"))
	}
	return replyGone(w, err)
}
