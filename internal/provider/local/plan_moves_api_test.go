package local_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestSeatsByFingerprintGiveWayToSites(t *testing.T) {
	t.Parallel()
	vendor := apptest.Start(t).Local()
	vendor.Post("/api/plans", `{"code": "site", "name": "Site", "max_activations": 1, "seat_by": "domain"}`).Is(t, http.StatusCreated)
	l := vendor.Create(t, `{"name": "Shop"}`)
	for _, seat := range []string{`{"fingerprint": "one"}`, `{"fingerprint": "two", "domain": "example.com"}`} {
		vendor.Post(l.Path()+"/activations", seat).Is(t, http.StatusCreated)
	}
	vendor.Patch(l.Path(), `{"plan": "site"}`).Is(t, http.StatusOK)
	vendor.Post(l.Path()+"/activations", `{"domain": "www.example.com"}`).Is(t, http.StatusCreated)
	vendor.Post(l.Path()+"/activations", `{"domain": "example.org"}`).Fails(t, http.StatusConflict, "activation_limit")
}

func TestALicenseThatLeavesItsPlanUnstartedExpiresOnceActivated(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	vendor.Post("/api/plans", `{"code": "box", "name": "Box", "duration": "P1Y", "starts": "first_activation"}`).Is(t, http.StatusCreated)
	l := vendor.Create(t, `{"name": "Boxed", "plan": "box"}`)
	vendor.Patch(l.Path(), `{"plan": null}`).Is(t, http.StatusOK)
	software := c.Software(vendor, l.Key).As("pc")
	assert.Equal(t, "not_activated", software.Verdict(t))
	software.Activate().Is(t, http.StatusOK)
	assert.Equal(t, 1, c.Count(t, "licenses WHERE expires_at - now() BETWEEN '364 days' AND '367 days'"))
}
