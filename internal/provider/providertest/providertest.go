// Package providertest is the suite that every license.Provider must pass.
package providertest

import (
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"keyward/internal/field"
	"keyward/internal/field/cursor"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

// Run runs the suite. Each call of open must return a new, empty account, with
// a request that may write to it. All accounts should share their storage, or
// the test of their isolation proves nothing. Calls may be concurrent. If the
// provider's licenses need a plan, the account must have one.
//
// The suite tests the fields and actions that the provider's Features name.
func Run(t *testing.T, open func(t *testing.T) (license.Provider, idempotency.Request)) {
	t.Helper()
	fresh := func(t *testing.T) account {
		t.Helper()
		p, req := open(t)
		return account{t: t, provider: p, req: req}
	}
	for name, test := range map[string]func(account){
		"a created license is found by id and key":       createAndGet,
		"an update replaces only the fields it sets":     update,
		"a delete can be repeated":                       deleteTwice,
		"an unknown license is not found":                unknown,
		"the list is newest first":                       newestFirst,
		"paging holds while licenses come and go":        paging,
		"filters match whole domains":                    ifOffered(func(f license.Features) bool { return f.CanFilter("domain") }, filters),
		"suspending and reinstating can be repeated":     ifOffered(func(f license.Features) bool { return f.Suspender != nil }, suspension),
		"a renewal extends and never shortens":           ifOffered(func(f license.Features) bool { return f.Renewer != nil }, renewal),
		"the version changes when the answer does":       version,
		"an account cannot reach another one's licenses": func(a account) { isolation(a, fresh(a.t)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(fresh(t))
		})
	}
}

func ifOffered(offers func(license.Features) bool, test func(account)) func(account) {
	return func(a account) {
		if offers(a.provider.Features()) {
			test(a)
		}
	}
}

// account is a provider whose every call is expected to succeed.
type account struct {
	t        *testing.T
	provider license.Provider
	req      idempotency.Request
}

// asStored passes l through its stored format, in which an empty field has only one spelling.
func (a account) asStored(l license.License) (stored license.License) {
	a.t.Helper()
	encoded, err := json.Marshal(l)
	require.NoError(a.t, err)
	require.NoError(a.t, json.Unmarshal(encoded, &stored))
	return stored
}

func (a account) hasDomains() bool { return a.provider.Features().Has("domains") }

// order returns a create that the provider takes. It has the domains only if the provider does.
func (a account) order(domains ...string) license.Change {
	a.t.Helper()
	c := license.Change{Name: field.Some("Café 店")}
	if a.hasDomains() {
		c.Domains = field.Some(domains)
	}
	if features := a.provider.Features(); features.NeedsPlan {
		plans, err := features.Plans.Plans(a.t.Context(), cursor.Cursor{}, 1)
		require.NoError(a.t, err)
		require.NotEmpty(a.t, plans.Items, "the account needs a plan")
		c.Terms.Plan = field.Some(plans.Items[0].ID)
	}
	return c
}

func (a account) create(domains ...string) license.License {
	a.t.Helper()
	receipt, err := a.provider.Create(a.t.Context(), a.req, a.order(domains...), false)
	require.NoError(a.t, err)
	require.NotNil(a.t, receipt.License)
	return a.asStored(*receipt.License)
}

func (a account) get(ref string) license.License {
	a.t.Helper()
	l, _, err := a.provider.Get(a.t.Context(), ref, false)
	require.NoError(a.t, err)
	return a.asStored(l)
}

func (a account) update(ref string, c license.Change) license.License {
	a.t.Helper()
	receipt, err := a.provider.Update(a.t.Context(), a.req, ref, c)
	require.NoError(a.t, err)
	require.NotNil(a.t, receipt.License)
	return a.asStored(*receipt.License)
}

func (a account) delete(ref string) {
	a.t.Helper()
	receipt, err := a.provider.Delete(a.t.Context(), a.req, ref)
	require.NoError(a.t, err)
	require.Nil(a.t, receipt.License)
}

func (a account) list(q license.Query) license.Page {
	a.t.Helper()
	page, err := a.provider.List(a.t.Context(), q)
	require.NoError(a.t, err)
	page.Items = slices.Clone(page.Items)
	for i, l := range page.Items {
		page.Items[i] = a.asStored(l)
	}
	return page
}

func (a account) all() license.Page {
	a.t.Helper()
	return a.list(license.Query{Limit: 100})
}
