package operation_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/provider/operation"
)

func TestQueuedCreates(t *testing.T) {
	t.Parallel()
	check(t, rules{
		"one is sent again only after a settled absence": func(t *testing.T, s shop) {
			s.script("create", dropped)
			id := s.enqueue(t, ordered)
			s.work(t)
			s.reconcile(t)
			assert.False(t, s.journal.WorkOnce(t.Context()))
			assert.Equal(t, fault.NotCancelable, fault.From(s.cancel(t, id)).Code)

			s.endSettleWindows(t)
			s.reconcile(t)
			s.work(t)
			s.boughtOnce(t, s.is(t, id, operation.Succeeded).LicenseID, 2)
		},
		"one uses the current credential": func(t *testing.T, s shop) {
			id, old := s.setBack(t), s.driver
			s = s.switchTo(t, newDriver())
			s.script("create", meanwhile(func() { s.shopOn(t, s.driver).waitsFor(t, "", order) })) // the claim came along
			s.work(t)
			s.boughtOnce(t, s.is(t, id, operation.Succeeded).LicenseID, 1)
			assert.Zero(t, old.count("create"))
		},
		"even one that is replaced during its check": func(t *testing.T, s shop) {
			id, next := s.enqueue(t, ordered), s
			s.script("list", meanwhile(func() { next = s.switchTo(t, newDriver()) }))
			s.work(t)
			s.work(t)
			next.boughtOnce(t, s.is(t, id, operation.Succeeded).LicenseID, 1)
			assert.Zero(t, s.count("create"))
		},
		"one fails if its consumer has left the provider": func(t *testing.T, s shop) {
			id := s.enqueue(t, ordered)
			delete(s.drivers, s.req.ConsumerID)
			s.work(t)
			assert.ErrorContains(t, s.is(t, id, operation.Failed).Error, "another provider")
		},
		"one is given up after a day": func(t *testing.T, s shop) {
			id := s.setBack(t)
			s.exec(t, `UPDATE operations SET created_at = created_at - interval '25 hours'`)
			s.work(t)
			assert.Equal(t, fault.ProviderUnavailable, s.is(t, id, operation.Failed).Error.Code)
			assert.Zero(t, s.count("create"))
		},
		"one that waits can be canceled twice": func(t *testing.T, s shop) {
			id := s.setBack(t)
			require.NoError(t, s.cancel(t, id))
			require.NoError(t, s.cancel(t, id))
			s.is(t, id, operation.Canceled)
			assert.False(t, s.journal.WorkOnce(t.Context()))
		},
		"one that is canceled during its check is not sent": func(t *testing.T, s shop) {
			id := s.enqueue(t, ordered)
			s.script("list", meanwhile(func() { require.NoError(t, s.cancel(t, id)) }))
			s.work(t)
			s.is(t, id, operation.Canceled)
			assert.Zero(t, s.count("create"))
		},
		"one that is sent cannot be canceled": func(t *testing.T, s shop) {
			id := s.enqueue(t, ordered)
			s.script("create", meanwhile(func() { assert.Equal(t, fault.NotCancelable, fault.From(s.cancel(t, id)).Code) }))
			s.work(t)
			s.boughtOnce(t, s.is(t, id, operation.Succeeded).LicenseID, 1)
		},
		"a consumer has at most 10000 waiting": func(t *testing.T, s shop) {
			s.exec(t, `
				INSERT INTO operations (id, consumer_id, account, kind, async, idempotency_key, change, domain, license_id, state, lease, due_at)
				SELECT 'op_' || i, $1, '', 'create', true, '', '{}', '', '', 'queued', '', now() FROM generate_series(1, 9999) i`, s.req.ConsumerID)
			s.enqueue(t, "last.example.com")

			keyed := s.keyed("order-1")
			_, err := keyed.submit(t, order, true)
			assert.Positive(t, refusal(t, err, fault.RateLimited).RetryAfter)
			s.shopOn(t, s.driver).enqueue(t, "sibling.example.com")

			require.NoError(t, s.cancel(t, "op_1"))
			keyed.enqueue(t, ordered)
		},
		"a hung account leaves workers for the others": func(t *testing.T, hung shop) {
			const backlog = 20 // more than a replica has workers
			other := hung.shopOn(t, newDriver())
			hang, release := context.WithCancel(t.Context())
			for i := range backlog {
				hung.script("list", meanwhile(func() { <-hang.Done() }))
				hung.enqueue(t, fmt.Sprintf("%d.example.com", i))
			}
			var workers sync.WaitGroup
			workers.Go(func() { hung.journal.Work(t.Context()) })
			t.Cleanup(workers.Wait)
			defer release()

			hung.await(t, 4, operation.Checking)
			other.enqueue(t, ordered)
			other.await(t, 1, operation.Succeeded)
			hung.await(t, 4, operation.Checking)

			release()
			hung.await(t, backlog, operation.Succeeded)
			assert.Equal(t, backlog, hung.count("create"))
		},
	})
}

func (s shop) work(t *testing.T) {
	t.Helper()
	require.True(t, s.journal.WorkOnce(t.Context()), "nothing was queued")
}

// setBack queues a create, and has it tried in vain.
func (s shop) setBack(t *testing.T) (id string) {
	t.Helper()
	id = s.enqueue(t, ordered)
	s.script("list", down)
	s.work(t)
	require.NotNil(t, s.is(t, id, operation.Queued).Error)
	return id
}

func (s shop) cancel(t *testing.T, id string) error {
	t.Helper()
	_, err := s.journal.Cancel(t.Context(), s.req.ConsumerID, id)
	return err
}

func (s shop) await(t *testing.T, want int, state operation.State) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var n int
		assert.NoError(c, s.db.QueryRow(t.Context(),
			`SELECT count(*) FROM operations WHERE consumer_id = $1 AND state = $2`, s.req.ConsumerID, state).Scan(&n))
		assert.Equal(c, want, n, state)
	}, 30*time.Second, 5*time.Millisecond)
}
