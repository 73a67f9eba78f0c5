package main

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/keygensim"
	"keyward/internal/provider/simulator"
	"keyward/internal/testkit/apptest"
)

func TestKeysFromKeygenValidateOnTheSameMachines(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	c := apptest.Start(t)
	old := c.Keygen()
	sim := old.Sim
	sim.AddEntitlements("SYNC", "SSO")
	editor := sim.AddProduct(keygensim.Product{Name: "Editor"}).ID
	pro := sim.AddPolicy(keygensim.Policy{
		Name: "Yearly", Product: editor, Duration: 365 * day, Floating: true,
		Limits: keygensim.Limits{MaxMachines: 2, MaxUses: 10, MaxCores: 8}, Entitlements: []string{"SYNC"},
	}).ID
	later := sim.AddPolicy(keygensim.Policy{Name: "Later", Product: editor, Duration: 30 * day, ExpirationBasis: "FROM_FIRST_USE"}).ID
	maintained := sim.AddPolicy(keygensim.Policy{Name: "Perpetual", Product: editor, Duration: day, ExpirationStrategy: "MAINTAIN_ACCESS"}).ID
	allowed := sim.AddPolicy(keygensim.Policy{Name: "Honour", Product: editor, Duration: day, ExpirationStrategy: "ALLOW_ACCESS"}).ID
	floating := sim.AddPolicy(keygensim.Policy{Name: "Floating", Product: editor, Floating: true, Strict: true, RequireHeartbeat: true}).ID

	byKey := sim.AddPolicy(keygensim.Policy{Name: "By key", Product: sim.AddProduct(keygensim.Product{Name: "Plugin"}).ID}).ID

	past := time.Now().Add(-day)
	longKey := "key/" + strings.Repeat("Ab9", 5400)
	longFingerprint := strings.Repeat("f", 1000)
	const machineID = "0F8FAD5B-D9CB-469F-A165-70867728950E"
	sell := func(l keygensim.License, fingerprints ...string) string {
		id := sim.Add(l)[0].ID
		for _, fingerprint := range fingerprints {
			sim.AddMachines(keygensim.Machine{License: id, Fingerprint: fingerprint, Created: time.Now().Add(-90 * day)})
		}
		return id
	}
	sell(keygensim.License{
		Key: "IN-USE", Policy: pro, Uses: 9, Entitlements: []string{"SSO"}, Owner: sim.AddUser(keygensim.User{Email: "ada@example.com"}).ID,
		Expiry: time.Date(2090, 1, 2, 3, 4, 5, 0, time.UTC), Metadata: map[string]json.RawMessage{"order": []byte("7")},
	}, "pc", "PC")
	old.Patch("/api/licenses/IN-USE", `{"reference": "client-1", "metadata": {"tier": "gold"}}`).Is(t, http.StatusOK)
	sell(keygensim.License{Key: "KEY-ALONE", Policy: byKey})
	sell(keygensim.License{Key: "EXPIRED", Policy: pro, Expiry: past}, "pc")
	sell(keygensim.License{Key: "SUSPENDED", Policy: pro, Suspended: true}, "pc")
	sell(keygensim.License{Key: "BANNED", Policy: pro, Banned: true}, "pc")
	sell(keygensim.License{Key: "WAITING", Policy: later})
	sell(keygensim.License{Key: "WAITING-SEATED", Policy: later}, "pc")
	sell(keygensim.License{Key: "MAINTAINED", Policy: maintained, Expiry: past}, "pc")
	sell(keygensim.License{Key: "ALLOWED", Policy: allowed, Expiry: past}, "pc")
	for _, key := range []string{"WITH SOME SPACES", "lic_like_an_id", "ключ-ключ"} {
		sell(keygensim.License{Key: key, Policy: pro}, longFingerprint, machineID)
	}
	var crowd []string
	for i := range 45 {
		crowd = append(crowd, fmt.Sprintf("pc-%d", i))
	}
	sell(keygensim.License{Key: longKey, Policy: pro}, crowd...)
	beating := sell(keygensim.License{Key: "FLOATING", Policy: floating})
	sim.AddMachines(
		keygensim.Machine{License: beating, Fingerprint: "alive", LastHeartbeat: time.Now()},
		keygensim.Machine{License: beating, Fingerprint: "dead", LastHeartbeat: past})

	var export, report output
	require.Zero(t, run(t.Context(), []string{"export"}, shellOf(c, old.Consumer), &export, &report), &report)
	const cores = "hardware_limit: Keyward has no limit on cores, memory or disk.\n    1 plan and 8 licenses: "
	assert.Contains(t, report.String(), cores)

	vendor := c.Local()
	file := fileOf(t, export.String())
	var tally, repeated output
	require.Zero(t, run(t.Context(), []string{"import", file}, shellOf(c, vendor), &tally, &repeated), &repeated)
	assert.Contains(t, tally.String(), "Plans: 7 created, 0 already there, 0 failed\nLicenses: 14 created")
	assert.Equal(t, report.String(), repeated.String())

	for _, asked := range []struct{ key, fingerprint, verdict string }{
		{"IN-USE", "pc", "valid"},
		{"IN-USE", "PC", "valid"},
		{"IN-USE", "other", "not_activated"},
		{"KEY-ALONE", "any", "valid"},
		{"EXPIRED", "pc", "expired"},
		{"SUSPENDED", "pc", "suspended"},
		{"BANNED", "pc", "suspended"},
		{"WAITING", "pc", "not_activated"},
		{"WAITING-SEATED", "other", "not_activated"},
		{"MAINTAINED", "pc", "valid"},
		{"ALLOWED", "pc", "valid"},
		{"WITH SOME SPACES", machineID, "valid"},
		{"lic_like_an_id", longFingerprint, "valid"},
		{"lic_like_an_id", longFingerprint + "f", "not_activated"},
		{"ключ-ключ", machineID, "valid"},
		{longKey, "pc-44", "valid"},
		{longKey + "x", "pc-44", "not_found"},
		{"FLOATING", "alive", "valid"},
		{"FLOATING", "dead", "not_activated"},
	} {
		assert.Equal(t, asked.verdict, c.Software(vendor, asked.key).As(asked.fingerprint).Verdict(t), "%.20s on %.20s", asked.key, asked.fingerprint)
	}
	assert.Equal(t, "valid", c.Software(vendor, "IN-USE").As("pc").Needing("SYNC", "SSO").Verdict(t))
	assert.Equal(t, "entitlement_missing", c.Software(vendor, longKey).As("pc-0").Needing("SSO").Verdict(t))
	c.Software(vendor, longKey).As("one-more").Activate().Fails(t, http.StatusConflict, "activation_limit")
	c.Software(vendor, "lic_like_an_id").As(longFingerprint).Activate().Is(t, http.StatusOK)
	assert.Contains(t, certified(t, c.Software(vendor, longKey).As("pc-0")), fmt.Sprintf("%x", sha256.Sum256([]byte(longKey))))
	vendor.Post("/api/licenses/IN-USE/usage", `{"meter": "uses", "amount": 2}`).Fails(t, http.StatusConflict, "meter_exhausted")
	assert.Equal(t, 1, c.Count(t, `licenses WHERE key = 'IN-USE' AND expires_at = '2090-01-02 03:04:05Z' AND email = 'ada@example.com'
		AND reference = 'client-1' AND metadata::jsonb = '{"order": 7, "tier": "gold"}'`))

	const waiting = `licenses WHERE key LIKE 'WAITING%' AND expires_at IS NULL`
	longer := fileOf(t, strings.ReplaceAll(export.String(), `"P30D"}`, `"P31D"}`))
	assert.Contains(t, shellOf(c, vendor).ok(t, "import", longer, "--update"), "2 updated")
	shellOf(c, vendor).ok(t, "import", file, "--update")
	assert.Equal(t, 2, c.Count(t, waiting))
	assert.Equal(t, "valid", c.Software(vendor, "WAITING-SEATED").As("pc").Verdict(t))
	assert.Equal(t, 1, c.Count(t, `licenses WHERE key = 'WAITING-SEATED' AND expires_at > now() + interval '29 days'`))

	assert.Contains(t, shellOf(c, vendor).ok(t, "import", file), "Licenses: 0 created, 14 already there, 0 failed")
}

// certified returns the claims of the software's certificate.
func certified(t *testing.T, s apptest.Software) string {
	t.Helper()
	answer := apptest.Data[struct {
		Certificate string `json:"certificate"`
	}](t, s.Certify().Is(t, http.StatusOK))
	claims, err := base64.RawURLEncoding.DecodeString(strings.Split(answer.Certificate, ".")[1])
	require.NoError(t, err)
	return string(claims)
}

func TestAnExportFromKeygenIsWholeOrFails(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	old := c.Keygen()
	for _, l := range old.AddLicenses(350) {
		old.Sim.AddMachines(keygensim.Machine{License: l.ID, Fingerprint: "pc"})
	}
	sh := shellOf(c, old.Consumer)
	next := shellOf(c, c.Local())

	before := c.KeygenSim.CallsBy(old.Account, "")
	assert.Equal(t, 350, strings.Count(sh.ok(t, "export"), `"fingerprint":"pc"`))
	const calls = 3 + 4 + 4 // policies, products and entitlements; then the pages of machines and of licenses
	assert.Equal(t, calls, c.KeygenSim.CallsBy(old.Account, "")-before)

	// The last page fails, by which time a part of the file has been sent.
	var seen atomic.Int32
	c.KeygenSim.SetFaults(func(simulator.Request) simulator.Fault {
		if seen.Add(1) >= calls {
			return simulator.Fault{Status: http.StatusPaymentRequired}
		}
		return simulator.Fault{}
	})
	var export, report output
	require.Equal(t, 1, run(t.Context(), []string{"export"}, sh, &export, &report))
	assert.Contains(t, report.String(), "the export was cut short: keygen answered 402")
	assert.Contains(t, next.fails(t, "import", fileOf(t, export.String())), "cut short")

	// This is last, because the server still calls Keygen for a moment after the command has hung up.
	c.KeygenSim.SetFaults(func(simulator.Request) simulator.Fault { return simulator.Fault{} })
	assert.Contains(t, sh.fails(t, "export", "--format", "csv"), "export NDJSON")
	old.Get("/api/export?format=csv").Fails(t, http.StatusUnprocessableEntity, "unsupported_by_provider")
}
