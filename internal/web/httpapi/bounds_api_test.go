package httpapi_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestStalledBodiesLockOutOnlyTheirSendersLargeOnes(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, "TRUSTED_PROXIES=127.0.0.1", "PUBLIC_RATE=100000")
	large := `{"consumer": "con_1", "key": "unknown-key"}` + strings.Repeat(" ", 5<<10)
	staller, other := c.Client("").With("X-Forwarded-For", "192.0.2.1"), c.Client("").With("X-Forwarded-For", "192.0.2.2")

	var stalled []net.Conn
	stall := func() {
		path := []string{"/api/validate", "/admin/login"}[len(stalled)%2]
		stalled = append(stalled, apptest.BeginRequest(t, c.Replica,
			"POST "+path+" HTTP/1.1\r\nHost: keyward\r\nX-Forwarded-For: 192.0.2.1\r\nContent-Length: 60000\r\n\r\n"+large))
	}
	for range 128 {
		stall()
	}
	apptest.Eventually(t, "the address's share is used up", func() bool {
		stall() // in case this test's own request took the last place for a moment
		return staller.Post("/api/validate", large).Status == http.StatusTooManyRequests
	})
	assert.Less(t, len(stalled), 200, "forms count too")
	staller.Post("/api/validate", strings.TrimSpace(large)).Is(t, 200)
	other.Post("/api/validate", large).Is(t, 200)
	c.Local().With("X-Forwarded-For", "192.0.2.1").Post(licenses, `{"name": "Shop"}`+strings.Repeat(" ", 5<<10)).Is(t, 201)

	for _, conn := range stalled {
		require.NoError(t, conn.Close())
	}
	apptest.Eventually(t, "the share is free", func() bool { return staller.Post("/api/validate", large).Status == http.StatusOK })
}

func TestALargePageIsSentInParts(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Local()
	c.Exec(t, `
		INSERT INTO licenses (consumer_id, id, key, name, folded_name, domains, created_at, entitlements)
		SELECT $1, 'lic_' || n, 'key-of-' || n, n, n, '{}', now() - n * interval '1 second', json_build_object('text', repeat('x', 60000))
		FROM generate_series(1, 500) n`, shop.ID)

	t.Run("each page is whole", func(t *testing.T) {
		next := ""
		for page, client := range []apptest.Client{shop.Client, shop.With("Accept-Encoding", "gzip")} {
			answer := client.Get(licenses + "?per_page=11&cursor=" + next)
			found := apptest.Data[[]apptest.License](t, answer)
			require.Len(t, found, 11)
			for i, l := range found {
				assert.Equal(t, fmt.Sprint("lic_", 11*page+i+1), l.ID)
			}
			assert.Empty(t, answer.Header.Get("Content-Length"))
			assert.Equal(t, 11, answer.Meta(t).PerPage)
			next = answer.Meta(t).NextCursor
		}
		last := shop.Get(licenses + "?q=49")
		assert.Len(t, apptest.Data[[]apptest.License](t, last), 15)
		assert.Empty(t, last.Meta(t).NextCursor)
	})

	t.Run("the tag covers the last part", func(t *testing.T) {
		const path = licenses + "?per_page=11"
		holder := shop.With("If-None-Match", shop.Get(path).Header.Get("ETag"))
		holder.Get(path).Is(t, 304)
		shop.Patch(licenses+"/lic_11", `{"name": "Renamed"}`).Is(t, 200)
		holder.Get(path).Is(t, 200)
	})

	t.Run("a failure halfway breaks the answer", func(t *testing.T) {
		conn := apptest.BeginRequest(t, c.Replica, "GET "+licenses+"?per_page=500 HTTP/1.1\r\nHost: keyward\r\nAuthorization: Bearer "+shop.Token+"\r\n\r\n")
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		defer resp.Body.Close()
		require.Equal(t, http.StatusOK, resp.StatusCode)
		apptest.Eventually(t, "the reader holds no connection", func() bool {
			return strings.Contains(apptest.Scrape(t, c.Replica), `keyward_pool_connections{state="busy",store="postgres"} 0`)
		})

		c.Postgres.Cut()
		_, err = io.Copy(io.Discard, resp.Body)
		c.Postgres.Restore()
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		apptest.AwaitMetric(t, c.Replica, `keyward_requests_total{method="GET",route="/api/licenses",status="503"} 1`)
	})
}
