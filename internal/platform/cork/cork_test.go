package cork_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/cork"
)

// One of these sizes fills net/http's buffer exactly, so that no second write follows.
func TestEveryBodyArrivesWhole(t *testing.T) {
	t.Parallel()
	text := bytes.Repeat([]byte("0123456789abcdefg"), 10_000)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Length", r.URL.RawQuery)
		_, err := cork.Write(r.Context(), w, text[:size])
		assert.NoError(t, err)
	}))
	server.Listener, server.Config.ConnContext = cork.Listener(server.Listener), cork.ConnContext
	server.Start()
	defer server.Close()
	server.Client().Timeout = 20 * time.Second

	sizes := []int{0, 100, 8192, len(text)}
	for size := 3900; size <= 4200; size++ {
		sizes = append(sizes, size)
	}
	for _, size := range sizes {
		resp, err := server.Client().Get(server.URL + "?" + strconv.Itoa(size))
		require.NoError(t, err, size)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err, size)
		require.NoError(t, resp.Body.Close())
		require.Equal(t, text[:size], body, size)
	}
}
