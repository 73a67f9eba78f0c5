package operation_test

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
	"keyward/internal/provider/operation"
)

func renew(l license.License) operation.Write {
	return operation.Write{Kind: operation.Update, Target: l, Renewal: &license.Renewal{By: "P1Y"}}
}

func suspend(l license.License, suspended bool) operation.Write {
	return operation.Write{Kind: operation.Update, Target: l, Change: license.Change{Terms: license.TermsChange{Suspended: field.Some(suspended)}}}
}

func TestLifecycleWrites(t *testing.T) {
	t.Parallel()
	checkOn(t, newRepeater, rules{
		"a renewal adds one period however often it is sent": func(t *testing.T, s shop) {
			l := s.sell(t)
			s.script("update", func(act func()) error {
				s.script("update", func(repeat func()) error { act(); return healthy(repeat) })
				return errLost
			})
			s.write(t, renew(l))
			assert.Equal(t, 2, s.count("update"))
			s.renewedBy(t, 1)
			assert.Equal(t, []string{`license.renewed {"expires_at": "2090-01-01T00:00:00Z"} {"expires_at": "2091-01-01T00:00:00Z"}`}, s.changes(t))
		},
		"a repeat does not shorten a date that was set by hand": func(t *testing.T, s shop) {
			id := s.unknown(t, renew(s.sell(t)), dropped)
			s.sites[0].Terms.ExpiresAt = new(expiry.AddDate(5, 0, 0))
			s.reconcile(t)
			s.is(t, id, operation.Succeeded)
			s.renewedBy(t, 5)
		},
		"of renewals that race, even through two tokens, none is lost": func(t *testing.T, s shop) {
			l := s.sell(t)
			other := s.shopOn(t, newRepeater())
			other.shares = s.driver
			s.script("get", slices.Repeat([]reply{meanwhile(func() { time.Sleep(10 * time.Millisecond) })}, 4)...)
			var accepted atomic.Int32
			var racers sync.WaitGroup
			for _, racer := range []shop{s, other, s, other} {
				racers.Go(func() {
					if _, err := racer.submit(t, renew(l), false); err == nil {
						accepted.Add(1)
					} else {
						assert.Equal(t, fault.OperationPending, fault.From(err).Code)
					}
				})
			}
			racers.Wait()
			assert.Positive(t, accepted.Load())
			s.renewedBy(t, int(accepted.Load()))
		},
		"queued renewals add up, also after a setback": func(t *testing.T, s shop) {
			l := s.sell(t)
			s.script("update", down)
			for range 2 {
				_, err := s.submit(t, renew(l), true)
				require.NoError(t, err)
			}
			for range 3 {
				s.work(t)
			}
			s.renewedBy(t, 2)
		},
		"a renewal of a license without a date is refused, and not queued": func(t *testing.T, s shop) {
			l := s.sell(t)
			s.sites[0].Terms = &license.Terms{Status: license.Active}
			s.req.MayQueue = true
			_, err := s.submit(t, renew(l), false)
			refusal(t, err, fault.ValidationFailed)
		},
		"a later change waits for an unknown one, so no repeat undoes it": func(t *testing.T, s shop) {
			l := s.sell(t)
			id := s.unknown(t, suspend(l, true), dropped)
			s.script("get", down)
			s.waitsFor(t, id, suspend(l, false))
			s.write(t, suspend(l, false))
			s.reconcile(t)
			assert.Equal(t, license.Active, s.sites[0].Terms.Status)
		},
		"a suspension has its reason, and a second one has no event": func(t *testing.T, s shop) {
			l := s.sell(t)
			w := suspend(l, true)
			w.Reason = "chargeback"
			for _, w := range []operation.Write{w, w, suspend(l, false), suspend(l, false)} {
				s.write(t, w)
			}
			assert.Equal(t, []string{
				`license.suspended {"suspended": false} {"suspended": true} chargeback`,
				`license.reinstated {"suspended": true} {"suspended": false}`,
			}, s.changes(t))
			assert.Equal(t, 3, s.count("update"))
		},
		"If-Match is checked again once the write has its turn": func(t *testing.T, s shop) {
			l := s.sell(t)
			s.write(t, rename(l))
			s.req.IfMatch = field.Precondition{l.Version()}
			_, err := s.submit(t, renew(l), false)
			refusal(t, err, fault.PreconditionFailed)
			s.renewedBy(t, 0)
		},
		"a lost change of a license that is gone fails at once": func(t *testing.T, s shop) {
			l := s.sell(t)
			s.script("update", func(func()) error { s.sites = nil; return errLost })
			_, err := s.submit(t, rename(l), false)
			refusal(t, err, fault.NotFound)
		},
		"a lost delete is sent again": func(t *testing.T, s shop) {
			s.script("delete", dropped)
			s.write(t, remove(s.sell(t)))
			assert.Empty(t, s.sites)
		},
	})
}

func (s shop) renewedBy(t *testing.T, years int) {
	t.Helper()
	assert.Equal(t, expiry.AddDate(years, 0, 0), *s.sites[0].Terms.ExpiresAt)
}

// changes returns the consumer's events that have a before and an after, oldest first.
func (s shop) changes(t *testing.T) []string {
	t.Helper()
	rows, _ := s.db.Query(t.Context(), `
		SELECT concat_ws(' ', type, details::jsonb->'before', details::jsonb->'after', details->>'reason') FROM events
		WHERE consumer_id = $1 AND details->>'after' IS NOT NULL AND type LIKE 'license.%' ORDER BY created_at`, s.req.ConsumerID)
	all, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	return all
}
