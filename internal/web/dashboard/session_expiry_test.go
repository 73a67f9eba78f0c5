package dashboard

import (
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/consumer"
	"keyward/internal/platform/secret"
)

func TestAnExpiredSessionSaysSo(t *testing.T) {
	t.Parallel()
	keys, err := secret.ParseKeyring(secret.GenerateKey())
	require.NoError(t, err)
	token := consumer.HashOf("kw_any")
	sealed := keys.Seal(sessionCookie, binary.AppendVarint(token[:], time.Now().Add(-time.Second).Unix()))
	r, w := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/admin/events", nil), httptest.NewRecorder()
	r.Header.Set("Cookie", sessionCookie+"="+base64.RawURLEncoding.EncodeToString(sealed))

	dashboard{Deps{Keys: keys}}.show(admin, nil)(w, r)
	assert.Equal(t, "/admin/login?next=%2Fadmin%2Fevents&why=expired", w.Header().Get("Location"))
}
