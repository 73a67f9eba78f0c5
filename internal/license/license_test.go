package license_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/field"
	"keyward/internal/license"
)

// Clients store ids, so the derivation may never change.
func TestDeriveIDIsFixed(t *testing.T) {
	t.Parallel()
	id := license.DeriveID("abc")
	assert.Equal(t, "lic_xj4bnp4pahh6uqkbidpf3lrceo", id)
	assert.True(t, license.IsID(id))
	assert.False(t, license.IsID("abc"))
}

func TestShowsInComparesOnlyWhatTheChangeSets(t *testing.T) {
	t.Parallel()
	l := license.License{Name: "Shop", Domains: []string{"A.example", "b.example"}}
	assert.True(t, license.Change{Name: field.Some("Shop")}.ShowsIn(l))
	assert.True(t, license.Change{Domains: list("a.example", "b.example")}.ShowsIn(l))
	assert.False(t, license.Change{Name: field.Some("Blog")}.ShowsIn(l))
	assert.False(t, license.Change{Domains: list("b.example", "a.example")}.ShowsIn(l))
	assert.False(t, license.Change{Domains: list()}.ShowsIn(l))
}
