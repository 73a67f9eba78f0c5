package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func TestTheIssueFormMakesTheVendorChoose(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	v := signedInWith(t, c, s.Token)
	issue := func(typed ...string) page {
		t.Helper()
		return v.submit(t, v.get(t, s.base+"/issue"), "/issue", append(typed, "name", "New")...)
	}
	assert.Contains(t, issue().text(".error"), "Must be a plan")
	assert.Contains(t, issue("plan", "no plan", "entitlements", "export =").text(".error"), "has no value")
	assert.Contains(t, issue("plan", "no plan", "entitlements", `a = "\u0000"`).text(".error"), "NUL")
	assert.Contains(t, issue("plan", "no plan", "domains", ",").text(".error"), "no entry")
	asked := issue("plan", "no plan", "expires_at", "2020-01-01T00:00")
	assert.Contains(t, asked.text("main"), "The expiry, 2020-01-01 00:00:00 UTC, has passed.")
	assert.Zero(t, c.Count(t, "licenses WHERE name = 'New'"))
	assert.Equal(t, "New", v.confirm(t, asked).text("h1"))
}

func TestTheEditFormAsksBeforeItChangesDatesOrSeats(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s := stocked(t, c)
	s.Post("/api/plans", `{"code": "solo", "name": "Solo", "max_activations": 1}`).Is(t, http.StatusCreated)
	s.Patch(s.license.Path(), `{"expires_at": "2050-01-31T00:00:00Z"}`).Is(t, http.StatusOK)
	for _, seat := range []string{`{"fingerprint": "one"}`, `{"fingerprint": "two"}`} {
		s.Post(s.license.Path()+"/activations", seat).Is(t, http.StatusCreated)
	}
	v := signedInWith(t, c, s.Token)
	asked := v.submit(t, v.get(t, s.page+"/edit"), "/edit", "plan", "solo")
	assert.Contains(t, asked.text("main"), "The expiry changes from 2050-01-31 00:00:00 UTC to never.")
	assert.Contains(t, asked.text("main"), "This frees 1 seat in use, newest first.")
	assert.Equal(t, 2, c.Count(t, "activations"))
	assert.Contains(t, v.confirm(t, asked).text("main"), "Seats: 1 of 1 in use")

	raised := v.confirm(t, v.submit(t, v.get(t, s.page+"/edit"), "/edit", "max_activations", "3"))
	assert.Contains(t, raised.text("main"), "seats (3, where the plan has 1)")
}
