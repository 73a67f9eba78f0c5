package consumer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/consumer"
	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/platform/secret"
	"keyward/internal/testkit/testenv"
)

// lenient is a provider that takes any access, and spells accounts in lower case.
type lenient struct{}

func (lenient) Check(access license.Access) (license.Access, error) {
	access.Account = strings.ToLower(access.Account)
	return access, nil
}

func TestAnAccountIsItsTokenAndItsName(t *testing.T) {
	t.Parallel()
	keys, err := secret.ParseKeyring(secret.GenerateKey())
	require.NoError(t, err)
	service := consumer.NewService(testenv.Pool(t, testenv.Database(t)), keys, consumer.Providers{"outside": lenient{}}, consumer.Unannounced{})
	c, _, err := service.Create(t.Context(), consumer.Input{
		Name: field.Some("shop"), Abilities: field.Some(consumer.AllAbilities().Names()),
		Provider: field.Some(consumer.ProviderInput{Name: "outside", Token: "abc"}),
	})
	require.NoError(t, err)
	assert.Equal(t, "outside:ba7816bf8f01cfea414140de5dae2223", c.Account.ID, "stored ids are the SHA-256 of the token alone")

	ids := []string{c.Account.ID}
	for _, step := range []struct {
		in   consumer.ProviderInput
		want license.Access
	}{
		{consumer.ProviderInput{Account: " Acme\n"}, license.Access{Token: "abc", Account: "acme"}},
		{consumer.ProviderInput{Token: "new"}, license.Access{Token: "new", Account: "acme"}},
		{consumer.ProviderInput{Token: "ew", Account: "acmen"}, license.Access{Token: "ew", Account: "acmen"}},
	} {
		c, err = service.Update(t.Context(), c.ID, consumer.Input{Provider: field.Some(step.in)})
		require.NoError(t, err)
		access, err := service.Access(c)
		require.NoError(t, err)
		assert.Equal(t, step.want, access)
		assert.NotContains(t, ids, c.Account.ID)
		ids = append(ids, c.Account.ID)
	}

	for _, unsafe := range []string{"..", "a/b", "a?b", "a%2fb", "a b", strings.Repeat("a", 256)} {
		_, err = service.Update(t.Context(), c.ID, consumer.Input{Provider: field.Some(consumer.ProviderInput{Account: unsafe})})
		assert.Equal(t, fault.Invalid("provider.account", "must be at most 255 letters, digits, hyphens and underscores"), err, unsafe)
	}
}
