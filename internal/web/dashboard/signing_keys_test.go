package dashboard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
