package local_test

import (
	"errors"
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/consumer"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/platform/postgres"
	"keyward/internal/platform/secret"
	"keyward/internal/provider/local"
	"keyward/internal/provider/providertest"
	"keyward/internal/testkit/testenv"
)

// TestMain draws a few new cases for the property tests in each run. -rapid.seed repeats a run.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.checks", "8"), flag.Set("rapid.steps", "20")); err != nil {
		panic(err)
	}
	testenv.SeedProperties()
	testenv.Main(m)
}

func newAccount(t *testing.T, db *postgres.DB) (license.Provider, idempotency.Request) {
	t.Helper()
	c, _, err := consumer.NewService(db, secret.Keyring{}, nil, consumer.Unannounced{}).Create(t.Context(), consumer.Input{
		Name: field.Some(field.NewID("shop-")), Provider: field.Some(consumer.ProviderInput{Name: consumer.Local}),
	})
	require.NoError(t, err)
	return local.New(db, c.ID), idempotency.Request{ConsumerID: c.ID}
}

func TestContract(t *testing.T) {
	t.Parallel()
	db := testenv.Pool(t, testenv.Database(t))
	providertest.Run(t, func(t *testing.T) (license.Provider, idempotency.Request) {
		t.Helper()
		return newAccount(t, db)
	})
}

func TestDomainsAreOptionalAndMayRepeat(t *testing.T) {
	t.Parallel()
	p, req := newAccount(t, testenv.Pool(t, testenv.Database(t)))
	name, domains := field.Some("Shop"), field.Some([]string{"shop.example"})

	bare, err := p.Create(t.Context(), req, license.Change{Name: name}, false)
	require.NoError(t, err)
	assert.Empty(t, bare.License.Domains)

	first, err := p.Create(t.Context(), req, license.Change{Name: name, Domains: domains}, false)
	require.NoError(t, err)
	second, err := p.Create(t.Context(), req, license.Change{Name: name, Domains: domains}, false)
	require.NoError(t, err)
	assert.Regexp(t, `^[A-Z2-7]{5}(-[A-Z2-7]{5}){4}$`, first.License.Key)
	assert.NotEqual(t, first.License.Key, second.License.Key)

	cleared, err := p.Update(t.Context(), req, first.License.ID, license.Change{Domains: field.Some([]string{})})
	require.NoError(t, err)
	assert.Empty(t, cleared.License.Domains)
}
