package operation_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/provider/operation"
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
