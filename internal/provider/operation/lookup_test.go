package operation_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
)

func TestUnknownOutcomes(t *testing.T) {
	t.Parallel()
	check(t, rules{
		"absence is proof only after the settle window": absenceIsProofOnlyAfterTheSettleWindow,
		"a key is held until absence is proof": func(t *testing.T, s shop) {
			absenceIsProofOnlyAfterTheSettleWindow(t, s.keyed("order-1"))
		},
		"a site that slips between pages is not taken for absent": func(t *testing.T, s shop) {
			id := s.unknown(t, order, committed)
			s.slipped = s.sites[0].ID
			s.endSettleWindows(t)
			s.reconcile(t)
			s.boughtOnce(t, s.is(t, id, operation.Succeeded).LicenseID, 1)
		},
		"a list that fails proves nothing": func(t *testing.T, s shop) {
			id := s.unknown(t, order, committed)
			s.endSettleWindows(t)
			s.script("list", down)
			s.reconcile(t)
			s.is(t, id, operation.Unknown)
		},
		"a change that shows in the list is replayed": settledByTheList(rename, committed, operation.Succeeded, 1),
		"a change that does not is sent again":        settledByTheList(rename, dropped, operation.Failed, 2),
		"a delete that shows in the list is replayed": settledByTheList(remove, committed, operation.Succeeded, 1),
		"a delete that does not is sent again":        settledByTheList(remove, dropped, operation.Failed, 2),
	})
}

func absenceIsProofOnlyAfterTheSettleWindow(t *testing.T, s shop) {
	t.Helper()
	id := s.unknown(t, order, dropped)
	s.waitsFor(t, id, order)

	s.script("list", meanwhile(func() { s.endSettleWindows(t) }))
	s.waitsFor(t, id, order) // its list began too early

	made := s.write(t, order).Result.License
	assert.Equal(t, fault.ProviderUnavailable, s.is(t, id, operation.Failed).Error.Code)
	s.boughtOnce(t, made.ID, 2)
}

func settledByTheList(write func(license.License) operation.Write, lost reply, want operation.State, calls int) func(*testing.T, shop) {
	return func(t *testing.T, s shop) {
		t.Helper()
		w, keyed := write(s.add(order.Change)), s.keyed("write-1")
		id := keyed.unknown(t, w, lost)
		s.endSettleWindows(t)
		s.reconcile(t)
		assert.Equal(t, w.Target.ID, s.is(t, id, want).LicenseID)

		assert.Equal(t, want == operation.Succeeded, keyed.write(t, w).Replayed)
		assert.Equal(t, calls, s.count(string(w.Kind)))
	}
}
