package statamicsim_test

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/statamicsim"
)

func TestScriptComesBeforeTheRule(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.SetFaults(func(statamicsim.Request) statamicsim.Fault { return statamicsim.Fault{Status: 500} })
	f.Script("GET", []statamicsim.Fault{{Status: 429, RetryAfter: "7"}, {HTML: true}, {Status: 302}, {}}...)

	assert.Equal(t, 500, f.call("POST", "/sites", shop).status, "a script is for one method")
	assert.Equal(t, "7", f.call("GET", "/sites", "").header.Get("Retry-After"))
	page := f.call("GET", "/sites", "")
	assert.Equal(t, 403, page.status)
	assert.Contains(t, page.header.Get("Content-Type"), "text/html")
	assert.NotEmpty(t, f.call("GET", "/sites", "").header.Get("Location"))
	assert.Equal(t, 200, f.call("GET", "/sites", "").status)
	assert.Equal(t, 500, f.call("GET", "/sites", "").status)

	f.SetFaults(nil)
	assert.JSONEq(t, `{"data":[]}`, f.call("GET", "/sites", "").body)
}

func TestResetBeforeAndAfterCommit(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.Script("POST", []statamicsim.Fault{{Reset: true}, {Reset: true, AfterCommit: true}}...)
	for bought := range 2 {
		_, err := f.try(t.Context(), "POST", "/sites", shop)
		require.ErrorIs(t, err, syscall.ECONNRESET)
		assert.Len(t, f.Sites(token), bought)
	}
}

func TestHeldListIsOld(t *testing.T) {
	t.Parallel()
	f := start(t)
	arrived, hold := make(chan struct{}, 1), make(chan struct{})
	f.Script("GET", statamicsim.Fault{AfterCommit: true, Arrived: arrived, Hold: hold})
	go func() {
		<-arrived
		f.Add(token, statamicsim.Site{Name: "New"})
		close(hold)
	}()
	assert.JSONEq(t, `{"data":[]}`, f.call("GET", "/sites", "").body)
}

func TestDelayedCreateCommitsAfterTheClientLeft(t *testing.T) {
	t.Parallel()
	f := start(t)
	arrived := make(chan struct{}, 1)
	f.Script("POST", statamicsim.Fault{Delay: time.Hour, Arrived: arrived})
	ctx, leave := context.WithCancel(t.Context())
	go func() { <-arrived; leave() }()

	_, err := f.try(ctx, "POST", "/sites", shop)
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, f.Sites(token))
	f.Close()
	assert.Len(t, f.Sites(token), 1)
}

func TestCloseDropsAHungRequest(t *testing.T) {
	t.Parallel()
	f := start(t)
	arrived := make(chan struct{}, 1)
	f.Script("POST", statamicsim.Fault{Hang: true, Arrived: arrived})
	go func() { <-arrived; f.Close() }()

	_, err := f.try(t.Context(), "POST", "/sites", shop)
	require.Error(t, err)
	assert.Empty(t, f.Sites(token))
	assert.Equal(t, 503, f.call("GET", "/sites", "").status)
}
