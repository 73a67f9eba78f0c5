package statamic_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

func TestWritesShowInTheProvidersRecords(t *testing.T) {
	t.Parallel()
	d, sim := simulate(t, patient)
	require.NoError(t, d.Delete(t.Context(), license.Handle{Key: key}))
	require.Empty(t, sim.Sites(token))

	created, err := d.Create(t.Context(), "op_1", shop)
	require.NoError(t, err)
	site := sim.Sites(token)[0]
	want := license.License{
		ID: license.DeriveID(site.Key), Key: site.Key, Name: "Shop", Domains: []string{"shop.example"}, CreatedAt: site.CreatedAt,
	}
	assert.Equal(t, want, created)

	want.Domains = []string{"b.example", "a.example"}
	updated, err := d.Update(t.Context(), license.Handle{Key: site.Key}, license.Change{Domains: field.Some(want.Domains)})
	require.NoError(t, err)
	assert.Equal(t, want, updated)
	assert.Equal(t, want.Domains, sim.Sites(token)[0].Domains)
	assert.Equal(t, 3, sim.Calls(""))
}

func TestWhatA404MeansDependsOnTheCall(t *testing.T) {
	t.Parallel()
	d := answering(t, http.StatusNotFound, `{"message":"Not found."}`)
	assert.ErrorIs(t, call(t.Context(), d, http.MethodDelete), license.ErrNotFound)
	assert.ErrorIs(t, call(t.Context(), d, http.MethodPatch), license.ErrNotFound)
	assertFault(t, call(t.Context(), d, http.MethodGet), fault.ProviderError)
	assertFault(t, call(t.Context(), d, http.MethodPost), fault.ProviderError)
}

func TestARejectionIsPassedOnWithoutKeyOrToken(t *testing.T) {
	t.Parallel()
	d := answering(t, http.StatusUnprocessableEntity,
		`{"message":"`+token+` may not edit `+key+`","errors":{"domain":["`+key+` is locked"]}}`)

	err := call(t.Context(), d, http.MethodPatch)
	assertFault(t, err, fault.ProviderRejected)
	assert.NotErrorIs(t, err, license.ErrOutcomeUnknown)
	assert.ErrorContains(t, err, "[token] may not edit [key]")
	assert.Equal(t, fault.Fields{"domain": {"[key] is locked"}}, fault.From(err).Fields)
}

func TestAnUnreadableSuccessLeavesACreateUnknown(t *testing.T) {
	t.Parallel()
	for _, body := range []string{``, `{}`, `{"data":{"name":"Shop"}}`, `{"data":{"key":"` + key} {
		_, err := answering(t, http.StatusCreated, body).Create(t.Context(), "op_1", shop)
		assertFault(t, err, fault.ProviderError)
		assert.ErrorIs(t, err, license.ErrOutcomeUnknown, body)
	}
}

func TestAKeyThatWouldChangeTheURLIsNotSent(t *testing.T) {
	t.Parallel()
	d, sim := simulate(t, patient)
	for _, odd := range []string{"", "..", "a/b", "a?b"} {
		_, err := d.Update(t.Context(), license.Handle{Key: odd}, shop)
		assertFault(t, err, fault.ProviderError)
		assertFault(t, d.Delete(t.Context(), license.Handle{Key: odd}), fault.ProviderError)
	}
	assert.Zero(t, sim.Calls(""))
}

func TestADateThatCannotBeSpelledInUTCCountsAsNone(t *testing.T) {
	t.Parallel()
	for _, date := range []string{"9999-12-31T23:59:59-05:00", "0000-01-01T00:00:00+05:00", "10000-01-01 00:00:00"} {
		made, err := answering(t, http.StatusCreated, `{"data":{"key":"`+key+`","created_at":"`+date+`"}}`).Create(t.Context(), "op_1", shop)
		require.NoError(t, err)
		assert.Zero(t, made.CreatedAt, date)
	}
}
