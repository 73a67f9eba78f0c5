package dashboard_test

import (
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/consumer"
	"keyward/internal/platform/secret"
	"keyward/internal/web/dashboard"
)

func TestAnExpiredSessionSaysSo(t *testing.T) {
	t.Parallel()
	const sessionCookie = "keyward_session"
	keys, err := secret.ParseKeyring(secret.GenerateKey())
	require.NoError(t, err)
	token := consumer.HashOf("kw_any")
	sealed := keys.Seal(sessionCookie, binary.AppendVarint(token[:], time.Now().Add(-time.Second).Unix()))
	r, w := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/admin/events", nil), httptest.NewRecorder()
	r.Header.Set("Cookie", sessionCookie+"="+base64.RawURLEncoding.EncodeToString(sealed))

	router := chi.NewRouter()
	router.Mount("/admin", dashboard.New(dashboard.Deps{Keys: keys}))
	router.ServeHTTP(w, r)
	assert.Equal(t, "/admin/login?next=%2Fadmin%2Fevents&why=expired", w.Header().Get("Location"))
}
