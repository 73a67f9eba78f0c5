package secret_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/secret"
)

func ring(t *testing.T, keys ...string) secret.Keyring {
	t.Helper()
	r, err := secret.ParseKeyring(strings.Join(keys, ", "))
	require.NoError(t, err)
	return r
}

func TestRingSealsWithItsFirstKeyAndOpensWithAny(t *testing.T) {
	t.Parallel()
	a, b, token := secret.GenerateKey(), secret.GenerateKey(), []byte("provider token")
	sealed := ring(t, a, b).Seal("con_1", token)
	assert.NotContains(t, string(sealed), string(token))
	assert.NotEqual(t, sealed, ring(t, a, b).Seal("con_1", token), "the nonce repeats")

	plain, err := ring(t, b, a).Open("con_1", sealed)
	require.NoError(t, err)
	assert.Equal(t, token, plain)
	_, err = ring(t, b).Open("con_1", sealed)
	assert.ErrorIs(t, err, secret.ErrUnreadable)
}

func TestOpenRefusesAValueThatWasMovedOrDamaged(t *testing.T) {
	t.Parallel()
	keys := ring(t, secret.GenerateKey())
	sealed := keys.Seal("con_1", []byte("provider token"))

	_, err := keys.Open("con_2", sealed)
	assert.ErrorIs(t, err, secret.ErrUnreadable)
	for i := range sealed {
		_, err = keys.Open("con_1", sealed[:i])
		assert.ErrorIs(t, err, secret.ErrUnreadable, "cut to %d bytes", i)
		damaged := slices.Clone(sealed)
		damaged[i] ^= 1
		_, err = keys.Open("con_1", damaged)
		assert.ErrorIs(t, err, secret.ErrUnreadable, "byte %d changed", i)
	}
}

func TestParseKeyringNamesABadKeyByItsPlace(t *testing.T) {
	t.Parallel()
	good := secret.GenerateKey()
	for _, bad := range []string{"", "not base64", good[:32]} {
		_, err := secret.ParseKeyring(good + "," + bad)
		assert.EqualError(t, err, "key 2 is not 32 bytes in base64; `keyward keys generate` makes one")
	}
}
