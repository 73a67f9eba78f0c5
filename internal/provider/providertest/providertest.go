// Package providertest is the suite that every license.Provider must pass.
package providertest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

// Run runs the suite. Each call of open must return a new, empty account, with
// a request that may write to it. All accounts should share their storage, or
// the test of their isolation proves nothing. Calls may be concurrent.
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
		"filters match whole domains":                    filters,
		"the version changes when the answer does":       version,
		"an account cannot reach another one's licenses": func(a account) { isolation(a, fresh(a.t)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(fresh(t))
		})
	}
}

// account is a provider whose every call is expected to succeed.
type account struct {
	t        *testing.T
	provider license.Provider
	req      idempotency.Request
}

func (a account) create(domains ...string) license.License {
	a.t.Helper()
	receipt, err := a.provider.Create(a.t.Context(), a.req, license.Change{Name: field.Some("Café 店"), Domains: field.Some(domains)}, false)
	require.NoError(a.t, err)
	require.NotNil(a.t, receipt.License)
	return *receipt.License
}

func (a account) get(ref string) license.License {
	a.t.Helper()
	l, _, err := a.provider.Get(a.t.Context(), ref, false)
	require.NoError(a.t, err)
	return l
}

func (a account) update(ref string, c license.Change) license.License {
	a.t.Helper()
	receipt, err := a.provider.Update(a.t.Context(), a.req, ref, c)
	require.NoError(a.t, err)
	require.NotNil(a.t, receipt.License)
	return *receipt.License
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
	return page
}

func (a account) all() license.Page {
	a.t.Helper()
	return a.list(license.Query{Limit: 100})
}
