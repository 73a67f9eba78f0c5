package main

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// shell runs command lines in-process, with itself as the whole environment.
type shell []string

func (sh shell) with(settings ...string) shell { return slices.Concat(sh, settings) }

// ok returns the standard output of a command that must succeed.
func (sh shell) ok(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr output
	require.Zero(t, run(t.Context(), args, sh, &stdout, &stderr), &stderr)
	return stdout.String()
}

// fails returns the standard error of a command that must fail.
func (sh shell) fails(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr output
	require.Equal(t, 1, run(t.Context(), args, sh, &stdout, &stderr), &stdout)
	return stderr.String()
}

// start runs a server command until stop is called or the test ends.
func (sh shell) start(t *testing.T, args ...string) *server {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	s := &server{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		s.status = run(ctx, args, sh, &s.stdout, &s.stderr)
	}()
	t.Cleanup(func() { s.stop(t) })
	return s
}

type server struct {
	stdout, stderr output
	cancel         context.CancelFunc
	done           chan struct{}
	status         int // valid once done is closed
}

func (s *server) waitUntil(t *testing.T, ready func() bool) {
	t.Helper()
	for !ready() {
		select {
		case <-s.done:
			t.Fatalf("exited with %d: %s", s.status, &s.stderr)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *server) stop(t *testing.T) {
	t.Helper()
	s.cancel()
	<-s.done
	require.Zero(t, s.status, &s.stderr)
}

// output may be read while a command writes to it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// resource is the fields that these tests read from any answer.
type resource struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Token string `json:"token"`
}

func data[T any](t *testing.T, answer string) T {
	t.Helper()
	var envelope struct {
		Data T `json:"data"`
	}
	require.NoError(t, json.Unmarshal([]byte(answer), &envelope), answer)
	return envelope.Data
}

// call returns the body of an answer that must have the given status.
func call(t *testing.T, want int, method, url, token, body string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, want, resp.StatusCode, string(answer))
	return string(answer)
}
