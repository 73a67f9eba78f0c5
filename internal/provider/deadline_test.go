package provider

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/internal/provider/policy"
)

// unnoticed has a deadline, but no timer that would end it.
type unnoticed struct {
	context.Context
	deadline time.Time
}

func (u unnoticed) Deadline() (time.Time, bool) { return u.deadline, true }

func TestAWriteDoesNotLeaveAfterAFreezeThatNoTimerHasNoticed(t *testing.T) {
	t.Parallel()
	for left, want := range map[time.Duration]int64{time.Hour: 1, -time.Second: 0} {
		var whole atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if _, err := io.ReadAll(r.Body); err == nil {
				whole.Add(1)
			}
		}))
		g := Guard{transport: newTransport(policy.Budget{})}
		g.exchange(unnoticed{t.Context(), time.Now().Add(left)}, Request{
			Method: http.MethodPost, URL: server.URL, Header: http.Header{}, Body: []byte("{}"), Read: func(int, io.Reader) error { return nil },
		})
		server.Close()
		assert.Equal(t, want, whole.Load(), left)
	}
}
