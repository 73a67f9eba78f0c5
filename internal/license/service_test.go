package license_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

// recorder notes what a Service hands to its provider.
type recorder struct {
	license.Provider
	changes []license.Change
	queries []license.Query
}

func (*recorder) Features() license.Features {
	return license.Features{Fields: []string{"name", "domains"}, Filters: []string{"domain", "production_domain"}}
}

func (r *recorder) Create(_ context.Context, _ idempotency.Request, c license.Change, _ bool) (license.Receipt, error) {
	r.changes = append(r.changes, c)
	return license.Receipt{}, nil
}

func (r *recorder) Update(ctx context.Context, req idempotency.Request, _ string, c license.Change) (license.Receipt, error) {
	return r.Create(ctx, req, c, false)
}

func (r *recorder) List(_ context.Context, q license.Query) (license.Page, error) {
	r.queries = append(r.queries, q)
	return license.Page{}, nil
}

func list(domains ...string) field.Optional[[]string] {
	return field.Some(append([]string{}, domains...))
}

func numbered(n int) field.Optional[[]string] {
	domains := make([]string, n)
	for i := range domains {
		domains[i] = fmt.Sprintf("site%d.example", i)
	}
	return field.Some(domains)
}

func TestWritesReachTheProviderNormalised(t *testing.T) {
	t.Parallel()
	shop := field.Some("Shop")
	for name, c := range map[string]struct {
		in   license.Input
		want license.Change
	}{
		"name alone": {license.Input{Name: field.Some(" Shop\n")}, license.Change{Name: shop}},
		"one domain": {
			license.Input{Name: shop, Domain: field.Some("https://A.example/")},
			license.Change{Name: shop, Domains: list("a.example")},
		},
		"repeats dropped, order kept": {
			license.Input{Name: shop, Domains: list("b.example", "A.example", "B.example.")},
			license.Change{Name: shop, Domains: list("b.example", "a.example")},
		},
		"null domains": {license.Input{Name: shop, Domains: field.Some[[]string](nil)}, license.Change{Name: shop, Domains: list()}},
		"most domains": {license.Input{Name: shop, Domains: numbered(50)}, license.Change{Name: shop, Domains: numbered(50)}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var provider recorder
			s := license.Service{Provider: &provider}
			_, err := s.Create(t.Context(), idempotency.Request{}, c.in, false)
			require.NoError(t, err)
			_, err = s.Update(t.Context(), idempotency.Request{}, "key", c.in)
			require.NoError(t, err)
			assert.Equal(t, []license.Change{c.want, c.want}, provider.changes)
		})
	}
}

func TestBadInputIsNamedAndNeverReachesTheProvider(t *testing.T) {
	t.Parallel()
	shop := field.Some("Shop")
	for name, c := range map[string]struct {
		in   license.Input
		want fault.Fields
	}{
		"every fault at once": {
			license.Input{Name: field.Some(" "), Domain: field.Some("")},
			fault.Fields{"name": {"must not be empty"}, "domain": {"is empty"}},
		},
		"domain with domains": {
			license.Input{Name: shop, Domain: field.Some("a.example"), Domains: list("b.example")},
			fault.Fields{"domain": {"cannot be sent together with domains"}},
		},
		"bad entries": {
			license.Input{Name: shop, Domains: list("a.example", "b c", "")},
			fault.Fields{"domains": {"entry 2 holds a space", "entry 3 is empty"}},
		},
		"too many domains": {
			license.Input{Name: shop, Domains: numbered(51)},
			fault.Fields{"domains": {"must have at most 50 entries"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var provider recorder
			s := license.Service{Provider: &provider}
			_, err := s.Create(t.Context(), idempotency.Request{}, c.in, false)
			assert.Equal(t, c.want.Err(), err)
			_, err = s.Update(t.Context(), idempotency.Request{}, "key", c.in)
			assert.Equal(t, c.want.Err(), err)
			assert.Empty(t, provider.changes)
		})
	}
}

func TestCreateNeedsANameAndUpdateAnyField(t *testing.T) {
	t.Parallel()
	var provider recorder
	s := license.Service{Provider: &provider}
	nameless := license.Input{Domain: field.Some("a.example")}

	_, err := s.Create(t.Context(), idempotency.Request{}, nameless, false)
	assert.Equal(t, fault.Invalid("name", "is required"), err)
	_, err = s.Update(t.Context(), idempotency.Request{}, "key", license.Input{})
	assert.Equal(t, fault.Invalid("body", "must have a field to change"), err)
	_, err = s.Update(t.Context(), idempotency.Request{}, "key", nameless)
	assert.NoError(t, err)
	assert.Equal(t, []license.Change{{Domains: list("a.example")}}, provider.changes)
}

func TestListTakesFiltersInAnySpelling(t *testing.T) {
	t.Parallel()
	var provider recorder
	s := license.Service{Provider: &provider}

	_, err := s.List(t.Context(), license.Query{Domain: "https://Bücher.example/", ProductionDomain: "CO.UK"})
	assert.NoError(t, err)
	_, err = s.List(t.Context(), license.Query{ProductionDomain: "a b"})
	assert.Equal(t, fault.Invalid("production_domain", "holds a space"), err)
	assert.Equal(t, []license.Query{{Domain: "xn--bcher-kva.example", ProductionDomain: "co.uk"}}, provider.queries)
}
