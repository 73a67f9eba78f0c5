package main

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app/devstack"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

var testServer = shell{"HTTP_ADDR=127.0.0.1:0", "OPS_ADDR=127.0.0.1:0", "SHUTDOWN_DELAY=0s"}

func TestServe(t *testing.T) {
	t.Parallel()
	sh := testServer.with("DATABASE_URL="+testenv.Database(t), "REDIS_URL="+testenv.Redis(t).URL(), "ENCRYPTION_KEYS="+secret.GenerateKey())
	shop := data[resource](t, sh.ok(t, "consumer", "create", "--name", "shop", "--json"))
	addr, err := devstack.FreeAddr()
	require.NoError(t, err)
	sh = sh.with("HTTP_ADDR=" + addr)

	s := sh.start(t, "serve")
	s.waitUntil(t, func() bool { return run(t.Context(), []string{"health"}, sh, io.Discard, io.Discard) == 0 })
	call(t, http.StatusCreated, http.MethodPost, localURL(addr)+"/api/licenses", shop.Token, `{"name": "One"}`)
	s.stop(t)

	require.NotEmpty(t, s.stderr.String())
	for line := range strings.Lines(s.stderr.String()) {
		assert.True(t, jsontext.Value(line).IsValid(), line)
		assert.NotContains(t, line, shop.Token)
	}
}

func TestABusyPortNamesItsSetting(t *testing.T) {
	t.Parallel()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer busy.Close()
	for _, setting := range []string{"HTTP_ADDR", "OPS_ADDR"} {
		stderr := testServer.with(setting+"="+busy.Addr().String()).fails(t, "dev", "--data-dir", t.TempDir())
		assert.Contains(t, stderr, busy.Addr().String()+" is in use: stop what listens there, or set "+setting)
	}
}
