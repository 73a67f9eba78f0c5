package cork

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// This fails if net/http changes the size of its buffer, which conn must know.
func TestTheFirstBufferOfAPageWaitsForTheRest(t *testing.T) {
	t.Parallel()
	held := make(chan int, 1)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "5000")
		_, err := Write(r.Context(), w, make([]byte, 5000))
		assert.NoError(t, err)
		held <- cap(r.Context().Value(connKey{}).(*conn).held)
	}))
	server.Listener, server.Config.ConnContext = Listener(server.Listener), ConnContext
	server.Start()
	defer server.Close()

	resp, err := server.Client().Get(server.URL)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Positive(t, <-held)
}
