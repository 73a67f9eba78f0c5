package dashboard_test

import (
	"crypto/ed25519"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestSigningKeysAreRotatedAndWithdrawnAfterAWarning(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	v, shop := signedIn(t, c), c.Local()
	first := v.get(t, "/consumers/"+shop.ID+"/signing-keys")
	assert.Contains(t, first.text("main"), "/.well-known/jwks.json?consumer="+shop.ID)

	asked := v.submit(t, first, "/promote")
	assert.Contains(t, asked.text("main"), "none is locked out")
	outdated := v.submit(t, v.get(t, "/consumers/"+shop.ID+"/signing-keys"), "/promote")
	p := v.confirm(t, asked)
	assert.Contains(t, v.confirm(t, outdated).text(".notice"), "nothing was rotated")

	asked = v.submit(t, p, "/promote")
	assert.Contains(t, asked.text("main"), "will be locked out")
	assert.Len(t, apptest.PublicKeys(t, c, shop.ID), 3)
	p = v.confirm(t, asked)
	keys := apptest.PublicKeys(t, c, shop.ID)
	assert.Len(t, keys, 4)

	for kid := range keys {
		if c.Count(t, "signing_keys WHERE id = $1 AND state = 'retired'", kid) == 0 {
			continue
		}
		asked = v.submit(t, p, kid+"/withdraw")
		assert.Contains(t, asked.text("main"), "will be locked out")
		p = v.confirm(t, asked)
	}
	assert.Len(t, apptest.PublicKeys(t, c, shop.ID), 2)
}

func TestEveryBuildAcceptsADownloadedCertificateAfterRotations(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	s, v := stocked(t, c), customer(t, c)
	own := v.submit(t, v.get(t, "/"+s.ID), s.ID, "key", s.license.Key)
	assertAcceptedBy := func(builds []map[string]ed25519.PublicKey) {
		downloaded := v.submit(t, v.submit(t, own, "/certificate", "fingerprint", "bunker", "domain", "shop.example.com"), "/download").html
		for i, build := range builds {
			_, err := apptest.VerifyCertificate(downloaded, s.ID, build)
			require.NoError(t, err, "build %d", i)
		}
	}

	var builds []map[string]ed25519.PublicKey
	for range 4 {
		builds = append(builds, apptest.PublicKeys(t, c, s.ID))
		c.Admin.Post("/api/consumers/"+s.ID+"/signing-keys/rotate?force=true", "").Is(t, http.StatusOK)
		assertAcceptedBy(builds)
	}

	// Every later build has a key that the first build lacks.
	for kid := range builds[0] {
		c.Admin.Delete("/api/consumers/"+s.ID+"/signing-keys/"+kid+"?force=true").Is(t, http.StatusNoContent)
	}
	assertAcceptedBy(append(builds[1:], apptest.PublicKeys(t, c, s.ID)))
}
