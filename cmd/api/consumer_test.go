package main

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/secret"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

// deployment returns a cluster with an encryption key of its own, and the shell of its operator.
func deployment(t *testing.T) (*apptest.Cluster, shell) {
	t.Helper()
	key := "ENCRYPTION_KEYS=" + secret.GenerateKey()
	c := apptest.Start(t, key)
	return c, shell{"DATABASE_URL=" + c.DatabaseURL, key}
}

func TestAnInstalledCopySurvivesAMoveToAnotherServer(t *testing.T) {
	t.Parallel()
	product := filepath.Join(t.TempDir(), "product")
	built, err := exec.CommandContext(t.Context(), "go", "build", "-C", "../../clients/go", "-o", product, "./example").CombinedOutput()
	require.NoError(t, err, "%s", built)

	from, oldShell := deployment(t)
	to, newShell := deployment(t)
	vendor := from.Local()
	vendor.Post("/api/plans", `{"code": "pro", "name": "Pro", "product": "editor", "max_activations": 1}`).Is(t, 201)
	key := vendor.Create(t, `{"name": "A customer", "plan": "pro"}`).Key

	// The proxy stands for the vendor's host name, which the move points at the new server.
	var serving atomic.Pointer[apptest.Cluster]
	serving.Store(from)
	name := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(serving.Load().Replica.URL, "http://")})
	}})
	defer name.Close()
	builtIn := []string{
		"KEYWARD_URL=" + name.URL, "KEYWARD_CONSUMER=" + vendor.ID, "KEYWARD_PRODUCT=editor", "FINGERPRINT=desk",
		"KEYWARD_PUBLIC_KEYS=" + string(vendor.Get("/.well-known/jwks.json?consumer="+vendor.ID).Is(t, 200).Body),
		"LICENSE_FILE=" + filepath.Join(t.TempDir(), "license"),
	}
	runProduct := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), product, args...)
		cmd.Env = builtIn
		printed, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", printed)
		return string(printed)
	}
	require.Regexp(t, "^valid online", runProduct("activate", key))
	from.Admin.Post(vendor.Path()+"/signing-keys/rotate", "").Is(t, 200)

	identity := fileOf(t, oldShell.ok(t, "consumer", "export", "--consumer", vendor.ID))
	licenses := fileOf(t, shellOf(from, vendor).ok(t, "export"))
	token := regexp.MustCompile(`Token +(\S+)`).FindStringSubmatch(newShell.ok(t, "consumer", "create", "--from", identity))[1]
	moved := apptest.Consumer{Client: to.Client(token), Token: token}
	shellOf(to, moved).ok(t, "import", licenses)
	serving.Store(to)
	from.Replica.Stop()

	assert.Regexp(t, "^valid online", runProduct("check"))
	moved.Post("/api/licenses/"+key+"/suspend", "").Is(t, http.StatusOK)
	assert.Regexp(t, "^suspended online", runProduct("check"), "the new server's refusals count too")
	assert.Contains(t, newShell.fails(t, "consumer", "create", "--from", identity, "--name", "again"), "already has the consumer")
}

// shareKeys gives the only keys that exist to every consumer, as an upgrade does.
func shareKeys(t *testing.T, c *apptest.Cluster) {
	t.Helper()
	c.Exec(t, `INSERT INTO signing_keys (consumer_id, id, generation, state, original, public_key, private_key)
		SELECT c.id, k.id, generation, state, original, public_key, private_key FROM signing_keys k JOIN consumers c ON c.id <> k.consumer_id`)
}

func TestNoExportHasAKeyThatAnotherVendorsBuildsTrust(t *testing.T) {
	t.Parallel()
	c, sh := deployment(t)
	shop := c.Local()
	rival := c.Local()
	shop.Create(t, `{"name": "A customer"}`)
	rival.Create(t, `{"name": "A customer"}`)
	shared := apptest.PublicKeys(t, c, shop.ID)
	shareKeys(t, c)
	export := []string{"consumer", "export", "--consumer", shop.ID, "--force"}
	// getOwnKeys follows the manual, and returns the keys of the build that is shipped on the way.
	getOwnKeys := func(vendor apptest.Consumer) map[string]ed25519.PublicKey {
		for range 2 {
			c.Admin.Post(vendor.Path()+"/signing-keys/rotate?force=true", "").Is(t, 200)
		}
		build := apptest.PublicKeys(t, c, vendor.ID)
		for kid := range shared {
			c.Admin.Delete(vendor.Path()+"/signing-keys/"+kid+"?force=true").Is(t, 204)
		}
		return build
	}

	assert.Contains(t, sh.fails(t, export...), "its own keys")
	rivalBuild := getOwnKeys(rival)
	assert.Contains(t, sh.fails(t, export...), "the shipped builds of another vendor")
	assert.Equal(t, shared, apptest.PublicKeys(t, c, c.Admin.ID), "a refused export withdraws nothing")

	getOwnKeys(shop)
	identity := sh.ok(t, export...)
	for kid := range rivalBuild {
		assert.NotContains(t, identity, kid)
	}
}

func TestAnExportTakesSharedKeysFromIdleConsumersOnlyByForce(t *testing.T) {
	t.Parallel()
	c, sh := deployment(t)
	shop := c.Local()
	idle := c.Local()
	shipped := apptest.PublicKeys(t, c, shop.ID)
	shareKeys(t, c)
	export := []string{"consumer", "export", "--consumer", shop.ID}
	forced := []string{"consumer", "export", "--consumer", shop.ID, "--force"}

	for kid := range shipped {
		c.Admin.Delete(idle.Path()+"/signing-keys/"+kid+"?force=true").Is(t, 204)
	}
	assert.Contains(t, sh.fails(t, export...), "Add --force", "the admin still has the keys")
	assert.Equal(t, shipped, apptest.PublicKeys(t, c, c.Admin.ID))
	assert.Contains(t, sh.with("ENCRYPTION_KEYS="+secret.GenerateKey()).fails(t, forced...), "ENCRYPTION_KEYS")

	identity := sh.ok(t, forced...)
	for kid := range shipped {
		assert.Contains(t, identity, kid)
		assert.Equal(t, 1, c.Count(t, "signing_keys WHERE id = $1", kid))
	}
	assert.Len(t, apptest.PublicKeys(t, c, c.Admin.ID), 2)
	assert.Equal(t, 1, c.Count(t, "events WHERE type = 'consumer.exported'"))
	assert.Equal(t, identity, sh.ok(t, export...))
}

func TestADamagedIdentityCreatesNothing(t *testing.T) {
	t.Parallel()
	c, sh := deployment(t)
	shop := c.Local()
	identity := sh.ok(t, "consumer", "export", "--consumer", shop.ID)
	before := c.Count(t, "consumers")
	copied := strings.Replace(identity, shop.ID, "con_copy", 1)
	otherSeed := fmt.Sprintf(`"private_key": %q`, secret.GenerateKey())

	for _, test := range []struct{ content, want string }{
		{content: "", want: "not the whole output"},
		{content: identity[:len(identity)/2], want: "not the whole output"},
		{content: strings.Replace(identity, `"version": 1`, `"version": 2`, 1), want: "version 2"},
		{content: regexp.MustCompile(`"private_key": "[^"]+"`).ReplaceAllLiteralString(copied, otherSeed), want: "is damaged"},
		{content: strings.Replace(copied, `"next"`, `"current"`, 1), want: "one current key"},
		{content: "\ufeff" + strings.ReplaceAll(copied, "\n", "\r\n"), want: "another consumer on this server signs"},
	} {
		assert.Contains(t, sh.fails(t, "consumer", "create", "--name", "copy", "--from", fileOf(t, test.content)), test.want)
	}
	assert.Equal(t, before, c.Count(t, "consumers"))
}

func TestANewServerTakesAnIdentityOnlyWithTheReplicasEncryptionKeys(t *testing.T) {
	t.Parallel()
	from, oldShell := deployment(t)
	create := []string{"consumer", "create", "--name", "moved", "--from", fileOf(t, oldShell.ok(t, "consumer", "export", "--consumer", from.Local().ID))}
	otherKey := "ENCRYPTION_KEYS=" + secret.GenerateKey()
	assert.Contains(t, shell{"DATABASE_URL=" + testenv.Database(t), otherKey}.fails(t, create...), "start `keyward serve` first")

	to, newShell := deployment(t)
	require.Zero(t, to.Count(t, "signing_keys"))
	assert.Contains(t, newShell.with(otherKey).fails(t, create...), "the value that the replicas have")
	assert.Zero(t, to.Count(t, "consumers WHERE name = 'moved'"))

	// An operator who has lost the key starts the replicas with another.
	to.AddReplica(otherKey)
	newShell.with(otherKey).ok(t, create...)
}
