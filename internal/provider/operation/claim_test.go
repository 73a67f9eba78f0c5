package operation_test

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
	"keyward/internal/provider/remote"
)

func TestClaims(t *testing.T) {
	t.Parallel()
	check(t, rules{
		"a site that slips between pages is not bought again": func(t *testing.T, s shop) {
			held := s.add(order.Change)
			s.slipped = held.ID
			_, err := s.submit(t, order, false)
			assert.Equal(t, held.ID, refusal(t, err, fault.DomainTaken).LicenseID)
			assert.Zero(t, s.count("create"))
		},
		"a site that slips between pages is still deleted": func(t *testing.T, s shop) {
			site := s.add(order.Change)
			slip := func(act func()) error { s.slipped = site.ID; return healthy(act) }
			s.script("list", slip, slip)
			_, err := remote.Provider{Cache: s.lists, Journal: s.journal, Account: s.account(s.req.ConsumerID)}.Delete(t.Context(), s.req, site.ID)
			require.NoError(t, err)
			assert.Empty(t, s.sites)
		},
		"a write that was admitted before a switch of provider is refused": func(t *testing.T, s shop) {
			s.switchTo(t, newDriver())
			for _, async := range []bool{false, true} {
				_, err := s.submit(t, order, async)
				assert.ErrorIs(t, err, fault.ErrConsumerChanged)
			}
			assert.Zero(t, s.count("list")+s.count("create"))
		},
		"one of many racing moves of a license gets through": func(t *testing.T, s shop) {
			const racers = 8
			for range 10 {
				site, ended := s.add(order.Change), make(chan struct{}, racers)
				s.script("list", meanwhile(func() { // the first to be checked outlasts the others
					for range racers - 1 {
						<-ended
					}
				}))
				var moves sync.WaitGroup
				for range racers {
					moves.Go(func() {
						_, _ = s.submit(t, move(site, strings.ToLower(rand.Text())+".example.com"), false)
						ended <- struct{}{}
					})
				}
				moves.Wait()
			}
			assert.Equal(t, 10, s.count("update"))
		},
		"a move back from an outdated view is checked too": func(t *testing.T, s shop) {
			site := s.add(order.Change)
			s.write(t, move(site, "moved.example.com"))
			s.write(t, order)
			_, err := s.submit(t, move(site, ordered), false)
			refusal(t, err, fault.DomainTaken)
		},
		"a site may keep a domain that it already shares": func(t *testing.T, s shop) {
			for _, twin := range []license.License{s.add(order.Change), s.add(order.Change)} {
				s.write(t, move(twin, ordered))
			}
		},
		"a claim covers its account and no other": func(t *testing.T, s shop) {
			id := s.unknown(t, order, dropped)

			s.keyed("another key").waitsFor(t, id, order)
			_, err := s.submit(t, order, true)
			assert.Equal(t, id, refusal(t, err, fault.OperationPending).OperationID)
			s.shopOn(t, s.driver).waitsFor(t, "", order) // the operation is another consumer's
			assert.Equal(t, 1, s.count("create"))

			s.write(t, create("next.example.com"))
			s.shopOn(t, newDriver()).write(t, order)
		},
		"a site with a claimed domain cannot be changed": func(t *testing.T, s shop) {
			s.script("create", meanwhile(func() {
				ops, err := s.journal.List(t.Context(), operation.Query{Limit: 10})
				require.NoError(t, err)
				require.Len(t, ops.Items, 1)
				s.waitsFor(t, ops.Items[0].ID, move(s.sites[0], "moved.example.com"))
				s.waitsFor(t, ops.Items[0].ID, remove(s.sites[0]))
			}))
			s.write(t, remove(*s.write(t, order).Result.License))
			assert.Empty(t, s.sites)
		},
		"an unknown move keeps its claim": func(t *testing.T, s shop) {
			old := s.add(create("old.example.com").Change)
			id := s.unknown(t, move(old, ordered), dropped)

			s.waitsFor(t, id, order)
			s.waitsFor(t, id, remove(old))
			assert.Zero(t, s.count("create"))

			s.endSettleWindows(t)
			s.write(t, order)
		},
	})
}
