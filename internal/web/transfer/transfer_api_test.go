package transfer_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

const imports = "/api/imports"

type importReport struct {
	Created  int `json:"created"`
	Existing int `json:"existing"`
	Failed   int `json:"failed"`
	Licenses []struct {
		Outcome string          `json:"outcome"`
		ID      string          `json:"id"`
		Error   apptest.Problem `json:"error"`
	} `json:"licenses"`
}

func (r importReport) counts() [3]int { return [3]int{r.Created, r.Existing, r.Failed} }

// importOf returns a body of n licenses with a seat each.
func importOf(n int) string {
	rows := make([]string, n)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"key": "moved-%d", "expires_at": "2020-01-01T00:00:00Z", "activations": [{"fingerprint": "pc"}]}`, i)
	}
	return `{"licenses": [` + strings.Join(rows, ",") + `]}`
}

func TestAnImportReportsOnEachRow(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	there := vendor.Create(t, `{"name": "Kept", "key": "was-there"}`)
	c.Local().Create(t, `{"name": "Another vendor's", "key": "crowded"}`)

	report := apptest.Data[importReport](t, vendor.Post(imports, `{"licenses": [
		{"key": "crowded", "email": "ada@example.com", "max_activations": 1, "activations": [{"fingerprint": "a"}, {"fingerprint": "b"}]},
		{"key": "was-there", "activations": [{"fingerprint": "a"}]},
		{"key": "by-order", "reference": "1001"},
		{"key": "nameless"},
		{"name": "No key"},
		{"key": "no-plan", "plan": "gold"},
		{"key": "mistyped", "max_activations": true},
		{"key": "twin-key", "name": "One"},
		{"key": "twin-key", "name": "Other"},
		{"key": "too-large", "name": "`+strings.Repeat("x", 1<<20)+`"}]}`))
	require.Equal(t, [3]int{3, 1, 6}, report.counts())
	require.Equal(t, there.ID, report.Licenses[1].ID)
	for i, field := range []string{"key", "plan", "max_activations", "key", "key"} {
		require.Contains(t, report.Licenses[4+i].Error.Errors, field)
	}
	require.Equal(t, "request_too_large", report.Licenses[9].Error.Code)

	var names []string
	for _, l := range vendor.Licenses(t) {
		names = append(names, l.Name)
	}
	require.ElementsMatch(t, []string{"Kept", "ada@example.com", "1001", "Imported license"}, names)
	require.Equal(t, 2, c.Count(t, "activations"))
	software := c.Software(vendor, "crowded")
	require.Equal(t, "valid", software.As("a").Verdict(t))
	require.Equal(t, "not_activated", software.As("b").Verdict(t))
	software.As("c").Activate().Fails(t, http.StatusConflict, "activation_limit")
}

func TestAnEmptyPlanFailsItsRow(t *testing.T) {
	t.Parallel()
	vendor := apptest.Start(t).Local()
	report := apptest.Data[importReport](t, vendor.Post(imports, `{"licenses": [{"key": "empty-plan", "plan": ""}, {"key": "null-plan", "plan": null}]}`))
	require.Equal(t, [3]int{1, 0, 1}, report.counts())
	require.Contains(t, report.Licenses[0].Error.Errors, "plan")
}

func TestAnImportAddsOneEventAndADryRunNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	trail, body := vendor.Follow(t, "/api/events"), `{"plans": [{"code": "pro", "name": "Pro"}], `+importOf(50)[1:]

	dry := apptest.Data[importReport](t, vendor.Keyed("move").Post(imports+"?dry_run=true", body))
	require.Equal(t, [3]int{50, 0, 0}, dry.counts())
	require.Zero(t, c.Count(t, "licenses")+c.Count(t, "activations")+c.Count(t, "plans"))
	require.Empty(t, trail.News(t))

	for range 2 { // the second is a replay
		require.Equal(t, dry.counts(), apptest.Data[importReport](t, vendor.Keyed("move").Post(imports, body)).counts())
	}
	news := trail.News(t)
	require.Len(t, news, 1)
	require.Equal(t, "license.imported", news[0].Type)
	require.Equal(t, apptest.Details{Created: 50}, news[0].Data)
	require.Zero(t, c.Count(t, "licenses WHERE expires_at > notices_after"), "licenses that had expired before get no notice")
}

func TestImportsAtOnceAddEachLicenseOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor, other, body := c.Local(), c.AddReplica(), importOf(300)
	var created int
	for _, answer := range []<-chan apptest.Answer{
		vendor.Go(http.MethodPost, imports, body), vendor.Go(http.MethodPost, imports, body), vendor.On(other).Go(http.MethodPost, imports, body),
	} {
		created += apptest.Data[importReport](t, apptest.Await(t, answer)).Created
	}
	require.Equal(t, 300, created)
	require.Equal(t, 300, c.Count(t, "licenses WHERE seats = 1"))
}

func TestAnImportsStatementsDoNotGrowWithItsRows(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	statements := func(rows int) int {
		vendor := c.Local()
		vendor.Get("/api/me").Is(t, http.StatusOK)
		return len(c.Replica.Statements(func() { vendor.Post(imports, importOf(rows)).Is(t, http.StatusOK) }))
	}
	require.Equal(t, statements(1), statements(1000))
}

// Postgres keeps the query plans and statistics from when a vendor was trying Keyward out, and those read whole tables.
func TestAnImportIntoASmallTableDoesNotReadItForEachRow(t *testing.T) {
	t.Parallel()
	for name, tried := range map[string]int{"new": 1, "emptied": 300} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := apptest.StartOn(t, testenv.Database(t))
			vendor := c.Local()
			vendor.Post(imports, importOf(tried)).Is(t, http.StatusOK)
			c.Exec(t, "DELETE FROM licenses WHERE key <> 'moved-0'")
			c.Exec(t, "ANALYZE licenses, activations")
			for rows := range 40 {
				vendor.Post(imports, importOf(rows+1)).Is(t, http.StatusOK)
			}
			for _, prefix := range []string{"first-", "second-"} {
				vendor.Post(imports, strings.ReplaceAll(importOf(1000), "moved-", prefix)).Is(t, http.StatusOK)
			}
			require.Zero(t, c.Count(t, "licenses l WHERE seats IS DISTINCT FROM (SELECT count(*) FROM activations WHERE license_id = l.id)"))
			c.Replica.Stop() // a connection reports its statistics as it closes
			const statistics = "pg_stat_user_tables WHERE relname = 'licenses' AND "
			c.AwaitCount(t, 1, statistics+"n_tup_ins >= $1", tried+39+2000)
			require.Equal(t, 1, c.Count(t, statistics+"n_tup_upd = 0"), "each license was written once")
			require.Equal(t, 1, c.Count(t, statistics+"seq_tup_read + idx_tup_fetch < 200000"), "not a million reads for a thousand rows")
		})
	}
}

func TestAnImportBeyondItsLimitsStoresNothing(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	seated := `{"key": "seated", "activations": [{}` + strings.Repeat(",{}", 10_000) + `]}`
	for _, body := range []string{importOf(1001), importOf(0), `{"licenses": [` + seated + "," + seated + `]}`} {
		require.Contains(t, vendor.Post(imports, body).Fails(t, http.StatusUnprocessableEntity, "validation_failed").Errors, "licenses")
	}
	full := importOf(1) + strings.Repeat(" ", 8<<20-len(importOf(1)))
	vendor.Post(imports+"?dry_run=true", full).Is(t, http.StatusOK)
	vendor.Post(imports, full+" ").Fails(t, http.StatusRequestEntityTooLarge, "request_too_large")
	c.Statamic().Post(imports, importOf(1)).Fails(t, http.StatusUnprocessableEntity, "unsupported_by_provider")
	require.Zero(t, c.Count(t, "licenses"))
}

func TestAConsumersImportsQueueUpToABound(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	const sent = 1 + 8 + 1 // one at work, those that may wait, and one too many
	body := importOf(1)
	var conns []net.Conn
	statuses := make(chan int, sent)
	for range sent {
		conn := apptest.BeginRequest(t, c.Replica, fmt.Sprintf("POST %s HTTP/1.1\r\nHost: keyward\r\nAuthorization: Bearer %s\r\n"+
			"Connection: close\r\nContent-Length: %d\r\n\r\n", imports, vendor.Token, len(body)))
		conns = append(conns, conn)
		go func() {
			var status int
			_, _ = fmt.Fscanf(conn, "HTTP/1.1 %d", &status)
			statuses <- status
		}()
	}
	require.Equal(t, http.StatusTooManyRequests, apptest.Await(t, statuses))
	c.Local().Post(imports, body).Is(t, http.StatusOK)

	for _, conn := range conns {
		_, _ = io.WriteString(conn, body) // fails for the one that was refused
	}
	for range sent - 1 {
		require.Equal(t, http.StatusOK, apptest.Await(t, statuses))
	}
	require.Equal(t, 1, c.Count(t, "licenses WHERE consumer_id = $1", vendor.ID))
}

func TestAConsumerHasTwoExportsAtOnce(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	shop := c.Statamic()
	answers := make(chan apptest.Answer, 2)
	var releases []func()
	for range cap(answers) {
		arrived, release := c.Hold(http.MethodGet)
		releases = append(releases, release)
		go func() { answers <- shop.Get("/api/export") }()
		apptest.Await(t, arrived)
	}
	shop.Get("/api/export").Fails(t, http.StatusTooManyRequests, "rate_limited")
	c.Local().Get("/api/export").Is(t, http.StatusOK)
	for _, release := range releases {
		release()
		apptest.Await(t, answers).Is(t, http.StatusOK)
	}
}

func TestAnExportHasOnlyItsConsumersLicenses(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor, shop := c.Local(), c.Statamic()
	vendor.Post(imports, importOf(1000)).Is(t, http.StatusOK)
	site := shop.Create(t, `{"name": "Shop", "domain": "shop.example.com", "reference": "order-7", "metadata": {"tier": 2}}`)

	require.Equal(t, 1002, strings.Count(string(vendor.Get("/api/export").Is(t, http.StatusOK).Body), "\n"))
	require.Equal(t, 1001, strings.Count(string(vendor.Get("/api/export?format=csv").Is(t, http.StatusOK).Body), "\n"))
	require.Equal(t, []string{`{"type":"export","version":1}`, `{"type":"end","licenses":0}`}, strings.Fields(string(c.Local().Get("/api/export").Body)))
	outside := string(shop.Get("/api/export").Is(t, http.StatusOK).Body)
	for _, want := range []string{site.Key, `"reference":"order-7"`, `"metadata":{"tier":2}`, `"licenses":1}`} {
		require.Contains(t, outside, want)
	}
	vendor.Get("/api/export?format=xml").Fails(t, http.StatusUnprocessableEntity, "validation_failed")
}
