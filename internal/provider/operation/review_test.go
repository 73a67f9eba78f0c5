package operation_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
)

var (
	succeeded = operation.Ruling{Status: "succeeded"}
	failed    = operation.Ruling{Status: "failed"}
)

func withKey(key string) operation.Ruling { return operation.Ruling{Status: "succeeded", Key: key} }

func forced(r operation.Ruling) operation.Ruling {
	r.Force = true
	return r
}

func TestRulings(t *testing.T) {
	t.Parallel()
	check(t, rules{
		"a failure waits for the settle window": func(t *testing.T, s shop) {
			id := s.inReview(t, order, dropped)
			assert.Greater(t, s.refuses(t, id, failed, "settle window").RetryAfter, time.Minute)
			s.waitsFor(t, id, order)
			s.endSettleWindows(t)
			s.rule(t, id, failed)
			s.rule(t, id, failed)
			assert.Zero(t, s.forcedEvents(t))
		},
		"force overrides the window, on the record": func(t *testing.T, s shop) {
			s.rule(t, s.inReview(t, order, dropped), forced(failed))
			assert.Equal(t, 1, s.forcedEvents(t))
		},
		"the list contradicts a create's failure":  contradicted(func(license.License) operation.Write { return create("new.example.com") }, committed, failed),
		"the list contradicts a create's success":  contradicted(func(license.License) operation.Write { return create("new.example.com") }, dropped, withKey("made-up")),
		"the list contradicts an update's failure": contradicted(rename, committed, failed),
		"the list contradicts an update's success": contradicted(rename, dropped, succeeded),
		"the list contradicts a delete's failure":  contradicted(remove, committed, failed),
		"the list contradicts a delete's success":  contradicted(remove, dropped, succeeded),
		"a new token's list counts for what it shows": func(t *testing.T, s shop) {
			other := s.add(create("other.example.com").Change)
			id := s.inReview(t, order, committed)
			rotated := s.switchTo(t, &driver{ClaimingDriver: statamicRules, id: "rotated", sites: slices.Clone(s.sites), scripts: map[string][]reply{}, calls: map[string]int{}})
			s.endSettleWindows(t)

			rotated.slipped = s.sites[1].ID
			s.refuses(t, id, failed, s.sites[1].ID)
			s.refuses(t, id, withKey("mistyped"), "another key")
			s.refuses(t, id, withKey(other.Key), other.ID)
			assert.Equal(t, s.sites[1], *s.rule(t, id, withKey(s.sites[1].Key)).License)
		},
		"and not for what it lacks": func(t *testing.T, s shop) {
			id := s.inReview(t, remove(s.add(order.Change)), dropped)
			s.switchTo(t, newDriver()).endSettleWindows(t)
			s.rule(t, id, failed)
		},
		"a list that is down holds up all but a forced ruling": func(t *testing.T, s shop) {
			id := s.inReview(t, order, committed)
			s.script("list", down, down)
			_, err := s.journal.Settle(t.Context(), id, withKey("unchecked"))
			refusal(t, err, fault.ProviderError)
			s.rule(t, id, forced(withKey("unchecked")))
		},
		"only force corrects a ruling, and the replay with it": func(t *testing.T, s shop) {
			s = s.keyed("order-1")
			id, key := s.inReview(t, order, committed), s.sites[0].Key
			s = s.switchTo(t, newDriver())
			s.rule(t, id, withKey("mistyped"))
			s.refuses(t, id, withKey(key), "already succeeded")
			s.refuses(t, id, failed, "already succeeded")

			for range 2 {
				assert.Equal(t, license.DeriveID(key), s.rule(t, id, forced(withKey(key))).LicenseID)
			}
			assert.Equal(t, key, s.write(t, order).Result.License.Key)
			assert.Equal(t, 1, s.forcedEvents(t))

			assert.Empty(t, s.rule(t, id, forced(failed)).LicenseID)
			again := s.write(t, order)
			assert.False(t, again.Replayed)

			s.rule(t, id, forced(withKey(key))) // the idempotency key is another operation's by now
			assert.Equal(t, again.Result.License.Key, s.write(t, order).Result.License.Key)
		},
		"a key that cannot be checked is nothing else of the write": func(t *testing.T, s shop) {
			s = s.keyed("order-1")
			id := s.inReview(t, order, committed)
			s = s.switchTo(t, newDriver())
			for _, mistaken := range []string{ordered, "www." + ordered, "Order-1", id} {
				_, err := s.journal.Settle(t.Context(), id, forced(withKey(mistaken)))
				assert.Contains(t, refusal(t, err, fault.ValidationFailed).Fields, "key", mistaken)
			}
			_, err := s.journal.Settle(t.Context(), id, operation.Ruling{Status: "failed", Key: "unused", Force: true})
			refusal(t, err, fault.ValidationFailed)
			s.is(t, id, operation.NeedsReview)
		},
		"a correction needs no force, but heeds the list and other corrections": func(t *testing.T, s shop) {
			id, key := s.inReview(t, order, committed), s.sites[0].Key
			first := s.rule(t, id, forced(withKey("mistyped"))).Version()
			s.refuses(t, id, operation.Ruling{Status: "succeeded", Key: "again", Corrects: first}, "another key")
			assert.Equal(t, key, s.rule(t, id, operation.Ruling{Status: "succeeded", Key: key, Corrects: first, OnlyChecked: true}).License.Key)
			s.refuses(t, id, operation.Ruling{Status: "failed", Corrects: first, Force: true}, "someone else")
		},
		"an update keeps the fields that it left alone": func(t *testing.T, s shop) {
			site := s.add(order.Change)
			site.Domains, site.CreatedAt = []string{ordered, "staging.example.com"}, time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)
			id := s.inReview(t, rename(site), committed)
			s.switchTo(t, newDriver())
			site.Name = "Renamed"
			assert.Equal(t, site, *s.rule(t, id, withKey(site.Key)).License)
		},
		"or is refused if they were not recorded": func(t *testing.T, s shop) {
			site := s.add(order.Change)
			id := s.inReview(t, rename(site), committed)
			s.exec(t, `UPDATE operations SET change = '{"name": "Renamed"}'`)
			s.switchTo(t, newDriver()).refuses(t, id, withKey(site.Key), "would be lost")
		},
	})
}

func contradicted(write func(license.License) operation.Write, lost reply, r operation.Ruling) func(*testing.T, shop) {
	return func(t *testing.T, s shop) {
		t.Helper()
		id := s.inReview(t, write(s.add(order.Change)), lost)
		s.endSettleWindows(t)
		s.refuses(t, id, r, "the provider's list")
		s.is(t, id, operation.NeedsReview)
		s.rule(t, id, forced(r))
		assert.Equal(t, 1, s.forcedEvents(t))
	}
}

// inReview makes a write whose reply is lost, and whose look-up is refused once.
func (s shop) inReview(t *testing.T, w operation.Write, lost reply) (id string) {
	t.Helper()
	id = s.unknown(t, w, lost)
	s.script(s.read(), func(func()) error { return fault.New(fault.ProviderAuthFailed, "the token is refused") })
	s.reconcile(t)
	return s.is(t, id, operation.NeedsReview).ID
}

func (s shop) rule(t *testing.T, id string, r operation.Ruling) operation.Operation {
	t.Helper()
	_, err := s.journal.Settle(t.Context(), id, r)
	require.NoError(t, err)
	return s.is(t, id, operation.State(r.Status))
}

func (s shop) refuses(t *testing.T, id string, r operation.Ruling, why string) fault.Error {
	t.Helper()
	_, err := s.journal.Settle(t.Context(), id, r)
	assert.ErrorContains(t, err, why)
	return refusal(t, err, fault.RulingRefused)
}

func (s shop) forcedEvents(t *testing.T) (n int) {
	t.Helper()
	require.NoError(t, s.db.QueryRow(t.Context(),
		`SELECT count(*) FROM events WHERE consumer_id = $1 AND details->>'forced' = 'true'`, s.req.ConsumerID).Scan(&n))
	return n
}
