package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/app"
	"keyward/internal/app/config"
	"keyward/internal/consumer"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

var tokenPattern = regexp.MustCompile(`kw_\w+`)

func openConsumers(t *testing.T, url, keys string) *consumer.Service {
	t.Helper()
	ring, err := secret.ParseKeyring(keys)
	require.NoError(t, err)
	return consumer.NewService(testenv.Pool(t, url), ring, app.OutsideProviders(), consumer.Unannounced{})
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"serve":                     "DATABASE_URL is not set\nREDIS_URL is not set\nENCRYPTION_KEYS is not set\n",
		"keys rotate":               "DATABASE_URL is not set\nENCRYPTION_KEYS is not set\n",
		"migrate up":                ": DATABASE_URL is not set\n",
		"consumer create --name a":  ": DATABASE_URL is not set\n",
		"token create --consumer a": ": DATABASE_URL is not set\n",
		"consumer create":           `"name" not set`,
		"token create":              `"consumer" not set`,
		"migrate":                   "name a command",
		"migrate sideways":          `unknown command "sideways"`,
		"serve now":                 `unknown command "now"`,
	} {
		assert.Contains(t, shell{}.fails(t, strings.Fields(line)...), want, line)
	}
	assert.Contains(t, shell{"PROVIDER_TIMEOUT=10"}.fails(t, "budget"), "PROVIDER_TIMEOUT must be a duration")
}

func TestVersion(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "keyward dev\n", shell{"PROVIDER_TIMEOUT=wrong"}.ok(t, "version"))
}

func TestBudgetFollowsTheSettings(t *testing.T) {
	t.Parallel()
	figures := func(sh shell) []string { return regexp.MustCompile(`[\d.]+s\b`).FindAllString(sh.ok(t, "budget"), -1) }
	assert.Equal(t, []string{"3s", "10s", "40s", "120s", "130s", "140s", "160s", "170s"}, figures(shell{}))
	assert.Equal(t, []string{"3s", "2s", "2s", "6s", "6.5s", "7s", "8s", "8.5s"},
		figures(shell{"PROVIDER_TIMEOUT=2s", "PROVIDER_ATTEMPTS=1"}))
}

func TestMigrate(t *testing.T) {
	t.Parallel()
	sh := shell{"DATABASE_URL=" + testenv.EmptyDatabase(t)}
	pending := func() int { return strings.Count(sh.ok(t, "migrate", "status"), "pending") }

	assert.Contains(t, sh.fails(t, "migrate", "down", "--yes"), "no migration to undo")
	all := pending()
	assert.Equal(t, all, strings.Count(sh.ok(t, "migrate", "up"), "Applied"))
	assert.NotContains(t, sh.ok(t, "migrate", "up"), "Applied")
	assert.Contains(t, sh.fails(t, "migrate", "down"), "--yes")
	assert.Zero(t, pending())
	sh.ok(t, "migrate", "down", "--yes")
	assert.Equal(t, 1, pending())
}

func TestAnOldSchemaIsRefusedWithItsCure(t *testing.T) {
	t.Parallel()
	sh := shell{
		"DATABASE_URL=" + testenv.EmptyDatabase(t), "REDIS_URL=" + testenv.Redis(t).URL(),
		"ENCRYPTION_KEYS=" + secret.GenerateKey(),
	}.with(testServer...)
	for _, line := range []string{"serve", "consumer create --name a", "token create --consumer a", "keys rotate"} {
		assert.Contains(t, sh.fails(t, strings.Fields(line)...), "run `keyward migrate up`", line)
	}
}

func TestConsumersAndTokens(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	sh, grants := shell{"DATABASE_URL=" + url}, consumer.NewGrants(testenv.Pool(t, url))
	abilitiesOf := func(printed string) string {
		grant, err := grants.Get(t.Context(), consumer.HashOf(tokenPattern.FindString(printed)))
		require.NoError(t, err)
		return commaList(grant.Token.Abilities)
	}

	assert.Equal(t, "licenses:read,licenses:write,licenses:delete", abilitiesOf(sh.ok(t, "consumer", "create", "--name", "shop")))
	admin := data[resource](t, sh.ok(t, "consumer", "create", "--name", "admin", "--abilities", "consumers:manage, licenses:read", "--json"))
	assert.Equal(t, "licenses:read,consumers:manage", abilitiesOf(admin.Token))

	assert.Equal(t, "licenses:read,consumers:manage", abilitiesOf(sh.ok(t, "token", "create", "--consumer", "admin")))
	narrow := data[resource](t, sh.ok(t, "token", "create", "--consumer", admin.ID, "--abilities", "licenses:read", "--json"))
	assert.Equal(t, "licenses:read", abilitiesOf(narrow.Token))

	assert.Contains(t, sh.ok(t, "consumer", "create", "--name", "mailer", "--mail-from", "a@example.com", "--json"), `"a@example.com"`)
	assert.Contains(t, sh.fails(t, "consumer", "create", "--name", "b", "--mail-from", "Acme"), "must be one e-mail address")
	assert.Contains(t, sh.fails(t, "consumer", "create", "--name", "shop"), "another consumer has that name")
	assert.Contains(t, sh.fails(t, "consumer", "create", "--name", "b", "--abilities", "root"), `"root" is not one of`)
	assert.Contains(t, sh.fails(t, "token", "create", "--consumer", "b"), "no such consumer")
}

func TestKeysRotate(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	sh := shell{"DATABASE_URL=" + url}
	oldKey, newKey := sh.ok(t, "keys", "generate"), sh.ok(t, "keys", "generate")
	c, _, err := openConsumers(t, url, oldKey).Create(t.Context(), consumer.Input{
		Name: field.Some("shop"), Provider: field.Some(consumer.ProviderInput{Name: "statamic", Token: "44|made-up"}),
	})
	require.NoError(t, err)

	assert.Contains(t, sh.with("ENCRYPTION_KEYS="+newKey).fails(t, "keys", "rotate"), c.ID)
	assert.Contains(t, sh.with("ENCRYPTION_KEYS="+newKey+","+oldKey).ok(t, "keys", "rotate"), ": 1\n")

	consumers := openConsumers(t, url, newKey)
	c, err = consumers.Get(t.Context(), c.ID)
	require.NoError(t, err)
	access, err := consumers.Access(c)
	require.NoError(t, err)
	assert.Equal(t, license.Access{Token: "44|made-up"}, access)
}

func TestAConsumerOnAnOutsideProviderSurvivesKeyRotation(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	sh := shell{"DATABASE_URL=" + url}
	oldKey, newKey := sh.ok(t, "keys", "generate"), sh.ok(t, "keys", "generate")
	tokenFile := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte("\ufeffprod-made-up\r\n"), 0o600))
	create := []string{"consumer", "create", "--name", "shop", "--provider", "keygen", "--provider-token-file", tokenFile}

	assert.Contains(t, sh.fails(t, create...), "ENCRYPTION_KEYS")
	assert.Contains(t, sh.with("ENCRYPTION_KEYS="+oldKey).fails(t, create...), "provider.account: is required")
	assert.Contains(t, sh.with("ENCRYPTION_KEYS="+oldKey).ok(t, append(create, "--provider-account", "Acme")...), "keygen acme")
	sh.with("ENCRYPTION_KEYS="+newKey+","+oldKey).ok(t, "keys", "rotate")

	consumers := openConsumers(t, url, newKey)
	c, err := consumers.Named(t.Context(), "shop")
	require.NoError(t, err)
	access, err := consumers.Access(c)
	require.NoError(t, err)
	assert.Equal(t, license.Access{Token: "prod-made-up", Account: "acme"}, access)
}

func TestKeysRotateKeepsTheSigningKey(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	sh := shell{"DATABASE_URL=" + url}
	oldKey, newKey := sh.ok(t, "keys", "generate"), sh.ok(t, "keys", "generate")
	db, err := postgres.Open(t.Context(), url, time.Minute)
	require.NoError(t, err)
	defer db.Close()
	sh.ok(t, "consumer", "create", "--name", "shop")
	var shop license.Question
	require.NoError(t, db.QueryRow(t.Context(), `SELECT id FROM consumers`).Scan(&shop.ConsumerID))
	sign := func(key string) error {
		cfg, err := config.Load([]string{"ENCRYPTION_KEYS=" + key}, config.EncryptionKeys)
		require.NoError(t, err)
		_, err = certificate.NewSigner(db, cfg.Keys).Issue(t.Context(),
			license.Answer{Question: shop, Verdict: license.VerdictValid, KeyMatch: license.KeyMatch{License: license.License{Terms: &license.Terms{}}}}, nil)
		return err
	}
	require.NoError(t, sign(oldKey))
	require.ErrorContains(t, sign(newKey), "signing key")

	assert.Contains(t, sh.with("ENCRYPTION_KEYS="+newKey+","+oldKey).ok(t, "keys", "rotate"), ": 2\n")
	require.NoError(t, sign(newKey))
	require.ErrorContains(t, sign(oldKey), "signing key")
}

func TestHealthFailsUnlessReady(t *testing.T) {
	t.Parallel()
	draining := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer draining.Close()
	assert.Contains(t, shell{"HTTP_ADDR=" + draining.Listener.Addr().String()}.fails(t, "health"), "/readyz answered 503")
}

func TestLocalURL(t *testing.T) {
	t.Parallel()
	for addr, want := range map[string]string{
		":80": "http://127.0.0.1:80", "0.0.0.0:80": "http://127.0.0.1:80", "[::]:80": "http://127.0.0.1:80",
		"[::1]:80": "http://[::1]:80", "localhost:80": "http://localhost:80",
	} {
		assert.Equal(t, want, localURL(addr))
	}
}
