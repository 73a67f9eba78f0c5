package main

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDevPlaysAPurchaseARenewalAndARefund(t *testing.T) {
	t.Parallel()
	s, vars := startDev(t, t.TempDir())
	api, token, shop := vars["KEYWARD_URL"]+"/api", vars["KEYWARD_TOKEN"], vars["KEYWARD_STRIPE_URL"]
	require.Contains(t, s.stdout.String(), "curl -X POST "+shop+"/purchase")
	play := func(status int, path string) string { return call(t, status, http.MethodPost, shop+path, "", "") }
	type sold struct {
		Key       string    `json:"key"`
		Status    string    `json:"status"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	licenseOf := func(email string) sold {
		found := data[[]sold](t, call(t, http.StatusOK, http.MethodGet, api+"/licenses?email="+email, token, ""))
		require.Len(t, found, 1)
		return found[0]
	}

	assert.Contains(t, play(http.StatusUnprocessableEntity, "/renew"), "make a purchase first")
	assert.Contains(t, play(http.StatusUnprocessableEntity, "/purchase?plna=pro"), "takes only")
	assert.Contains(t, play(http.StatusOK, "/purchase"), "The key was mailed")
	first := licenseOf("ann@example.com")
	assert.Contains(t, call(t, http.StatusOK, http.MethodGet, vars["KEYWARD_MAIL_URL"], "", ""), first.Key)
	play(http.StatusOK, "/renew")
	assert.Equal(t, first.ExpiresAt.Year()+1, licenseOf("ann@example.com").ExpiresAt.Year())
	play(http.StatusOK, "/refund")
	assert.Equal(t, first, licenseOf("ann@example.com"))
	assert.Contains(t, play(http.StatusOK, "/refund"), "The license is suspended")
	play(http.StatusUnprocessableEntity, "/refund")

	call(t, http.StatusCreated, http.MethodPost, api+"/plans", token, `{"code": "for-ever", "name": "For ever"}`)
	play(http.StatusOK, "/purchase?plan=for-ever&email=bob@example.com")
	assert.Contains(t, call(t, http.StatusOK, http.MethodGet, shop, "", ""), "for-ever for bob@example.com")
	assert.Contains(t, play(http.StatusUnprocessableEntity, "/renew"), "does not renew")
	play(http.StatusOK, "/refund")
	assert.Equal(t, "suspended", licenseOf("bob@example.com").Status)

	call(t, http.StatusOK, http.MethodPut, api+"/stripe", token, `{"signing_secret": "whsec_my_own"}`)
	assert.Contains(t, play(http.StatusUnprocessableEntity, "/purchase"), vars["KEYWARD_STRIPE_SECRET"], "the vendor's own secret stays")
}
