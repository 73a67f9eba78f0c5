package providertest

import (
	"time"

	"github.com/stretchr/testify/assert"

	"keyward/internal/field"
	"keyward/internal/license"
)

var rename = license.Change{Name: field.Some("Renamed")}

func createAndGet(a account) {
	l := a.create("b.example", "a.example")
	assert.True(a.t, license.IsID(l.ID))
	assert.False(a.t, license.IsID(l.Key))
	assert.NotContains(a.t, l.ID, l.Key)
	assert.Equal(a.t, "Café 店", l.Name)
	if a.hasDomains() {
		assert.Equal(a.t, []string{"b.example", "a.example"}, l.Domains)
	}
	assert.WithinDuration(a.t, time.Now(), l.CreatedAt, 10*time.Minute)
	assert.Equal(a.t, time.UTC, l.CreatedAt.Location())

	assert.Equal(a.t, l, a.get(l.ID))
	assert.Equal(a.t, l, a.get(l.Key))
	fresh, _, err := a.provider.Get(a.t.Context(), l.ID, true)
	assert.NoError(a.t, err)
	assert.Equal(a.t, l, a.asStored(fresh))
}

func update(a account) {
	want := a.create("a.example", "b.example")
	bystander := a.create("other.example")

	want.Name = rename.Name.Value
	assert.Equal(a.t, want, a.update(want.ID, rename))
	assert.Equal(a.t, want, a.get(want.Key))

	second := license.Change{Name: field.Some("Renamed again")}
	if a.hasDomains() {
		second = license.Change{Domains: field.Some([]string{"c.example"})}
	}
	want.Name = second.Name.Or(want.Name)
	want.Domains = second.Domains.Or(want.Domains)
	assert.Equal(a.t, want, a.update(want.Key, second))
	assert.Equal(a.t, want, a.get(want.ID))
	assert.Equal(a.t, bystander, a.get(bystander.ID))
}

func deleteTwice(a account) {
	byID := a.create("a.example")
	byKey := a.create("b.example")
	kept := a.create("c.example")
	for _, ref := range []string{byID.ID, byKey.Key} {
		a.delete(ref)
		assertAbsent(a, ref)
	}
	assert.Equal(a.t, []license.License{kept}, a.all().Items)
}

func unknown(a account) {
	assertAbsent(a, "lic_unknown")
	assertAbsent(a, "unknown-key")
	assert.Empty(a.t, a.all().Items)
}

func isolation(a, stranger account) {
	mine := a.create("same.example")
	assert.Equal(a.t, []license.License{mine}, a.all().Items)
	theirs := stranger.create("same.example")

	assertAbsent(stranger, mine.ID)
	assertAbsent(stranger, mine.Key)
	assert.Equal(a.t, []license.License{theirs}, stranger.all().Items)
	if a.hasDomains() {
		assert.Equal(a.t, []license.License{theirs}, stranger.list(license.Query{Domain: "same.example", Limit: 10}).Items)
	}
	assert.Equal(a.t, []license.License{mine}, a.list(license.Query{Fresh: true, Limit: 10}).Items)
}

// assertAbsent checks that ref cannot be read or changed, and that deleting it succeeds.
func assertAbsent(a account, ref string) {
	a.t.Helper()
	_, _, err := a.provider.Get(a.t.Context(), ref, false)
	assert.ErrorIs(a.t, err, license.ErrNotFound)
	_, err = a.provider.Update(a.t.Context(), a.req, ref, rename)
	assert.ErrorIs(a.t, err, license.ErrNotFound)
	a.delete(ref)
}
