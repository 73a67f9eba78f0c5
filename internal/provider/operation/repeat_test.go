package operation_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/idempotency"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/providertest"
	"keyward/internal/provider/remote"
)

var (
	expiry = time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC)
	sale   = operation.Write{Kind: operation.Create, Change: license.Change{Name: field.Some("Ada"), Terms: license.TermsChange{ExpiresAt: field.Some(&expiry)}}}
)

func rejected(func()) error { return fault.New(fault.ProviderRejected, "the pool is empty") }

func TestADriverWithoutDomainsMeetsTheContract(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	providertest.Run(t, func(t *testing.T) (license.Provider, idempotency.Request) {
		s := b.shopOn(t, newRepeater())
		return remote.Provider{Cache: b.lists, Tags: b.tags, Journal: b.journal, ConsumerID: s.req.ConsumerID, Account: s.asAccount()}, s.req
	})
}

func TestRepeatedCreates(t *testing.T) {
	t.Parallel()
	checkOn(t, newRepeater, rules{
		"one whose answer is lost is found at once": func(t *testing.T, s shop) {
			s.script("create", committed)
			s.boughtOnce(t, s.sell(t).ID, 1)
			assert.Zero(t, s.count("list"))
		},
		"one that never arrived is sent again at once": func(t *testing.T, s shop) {
			s.script("create", dropped)
			s.boughtOnce(t, s.sell(t).ID, 2)
			assert.Zero(t, s.count("list"))
		},
		"a refused repeat does not fail one whose first copy still arrives": func(t *testing.T, s shop) {
			var arrive func()
			s = s.keyed("order-1")
			s.script("create", func(act func()) error { arrive = act; return errLost }, rejected, rejected)
			id := s.failsFor(t, sale)
			s.waitsFor(t, id, sale)

			arrive()
			s.boughtOnce(t, s.sell(t).ID, 3)
		},
		"refused repeats do not prolong the settle window": func(t *testing.T, s shop) {
			s.script("create", dropped, rejected, rejected)
			id := s.failsFor(t, sale)
			window := s.is(t, id, operation.Unknown).SettleAt
			s.reconcile(t)
			assert.Equal(t, window, s.is(t, id, operation.Unknown).SettleAt)

			s.endSettleWindows(t)
			s.reconcile(t)
			assert.Equal(t, fault.ProviderRejected, s.is(t, id, operation.Failed).Error.Code)
			assert.Equal(t, 3, s.count("create"))
		},
		"a repeat does not bring back a license that was deleted through Keyward": func(t *testing.T, s shop) {
			id := s.unknown(t, sale, committed)
			s.write(t, remove(s.sites[0]))
			s.reconcile(t)
			s.is(t, id, operation.Succeeded)
			assert.Empty(t, s.sites)
		},
		"nor, after the window, one that was deleted by hand": func(t *testing.T, s shop) {
			s.unknown(t, sale, committed)
			s.sites = nil
			s.endSettleWindows(t)
			s.reconcile(t)
			assert.Empty(t, s.sites)
		},
		"a new token that shows the license needs no review": func(t *testing.T, s shop) {
			id := s.unknown(t, sale, committed)
			rotated := newRepeater()
			rotated.sites = slices.Clone(s.sites)
			s.switchTo(t, rotated).reconcile(t)
			s.boughtOnce(t, s.is(t, id, operation.Succeeded).LicenseID, 1)
		},
		"a new token that does not is sent nothing, and an admin rules": func(t *testing.T, s shop) {
			id := s.unknown(t, sale, committed)
			made := s.sites[0]
			s = s.switchTo(t, newRepeater())
			s.reconcile(t)
			assert.Equal(t, made.ID, s.is(t, id, operation.NeedsReview).Error.LicenseID)
			assert.Zero(t, s.count("create"))

			s.refuses(t, id, failed, "settle window")
			s.refuses(t, id, withKey(s.sell(t).Key), "belongs to license")
			for range 2 {
				got := s.rule(t, id, withKey(made.Key)).License
				assert.Equal(t, made.Handle(), got.Handle())
				assert.Empty(t, got.Changes(made))
			}
		},
		"a get contradicts a ruling": func(t *testing.T, s shop) {
			id := s.inReview(t, sale, committed)
			s.endSettleWindows(t)
			s.refuses(t, id, failed, s.sites[0].ID)
			s.refuses(t, id, withKey("mistyped"), "another key")
			s.boughtOnce(t, s.rule(t, id, succeeded).LicenseID, 1)
			assert.Zero(t, s.count("list"))
		},
		"a worker that freezes before its request leaves is overtaken": func(t *testing.T, s shop) {
			s = s.keyed("order-1")
			s.script("create", func(act func()) error { s.reconcile(t); return healthy(act) })
			_, _ = s.submit(t, sale, false)
			s.boughtOnce(t, s.sell(t).ID, 2)
		},
		"so is one that freezes before it stores the answer": func(t *testing.T, s shop) {
			s = s.keyed("order-1")
			s.script("create", meanwhile(func() { s.reconcile(t) }))
			_, _ = s.submit(t, sale, false)
			s.boughtOnce(t, s.sell(t).ID, 1)
		},
		"and one that freezes in a repeat": func(t *testing.T, s shop) {
			s = s.keyed("order-1")
			s.script("create", dropped, func(act func()) error { s.reconcile(t); return healthy(act) })
			s.boughtOnce(t, s.sell(t).ID, 3)
		},
		"a queued one keeps its id through the queue": func(t *testing.T, s shop) {
			s.script("create", down, dropped)
			out, err := s.submit(t, sale, true)
			require.NoError(t, err)
			s.work(t)
			s.work(t)
			s.boughtOnce(t, s.is(t, out.Result.Accepted.OperationID, operation.Succeeded).LicenseID, 3)
		},
	})
}

func (s shop) sell(t *testing.T) license.License {
	t.Helper()
	return *s.write(t, sale).Result.License
}

// failsFor makes a write whose outcome stays unknown, and returns the operation's id.
func (s shop) failsFor(t *testing.T, w operation.Write) string {
	t.Helper()
	_, err := s.submit(t, w, false)
	require.Error(t, err)
	require.True(t, fault.From(err).OutcomeUnknown, err)
	return s.is(t, fault.From(err).OperationID, operation.Unknown).ID
}
