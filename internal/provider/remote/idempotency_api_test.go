package remote_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/provider/operation"
	"keyward/internal/provider/statamicsim"
	"keyward/internal/testkit/apptest"
)

func TestEveryWriteReplaysWithoutRedisOrTheProvider(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, c *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		created := shop.Keyed("create").Post(licenses, apptest.Order).Is(t, 201)
		path := created.Header.Get("Location")
		changed := shop.Keyed("change").Patch(path, `{"name": "Renamed"}`).Is(t, 200)
		deleted := shop.Keyed("delete").Delete(path).Is(t, 204)
		needless := shop.Keyed("delete again").Delete(path).Is(t, 204)
		calls, retry := c.Sim.Calls(""), shop.On(c.AddReplica())

		for _, loseRedis := range []func(){func() { require.NoError(t, c.KV.FlushAll(t.Context()).Err()) }, c.Redis.Cut} {
			loseRedis()
			apptest.AssertReplays(t, created, retry.Keyed("create").Post(licenses, `{"domains": ["SHOP.example.com"], "name": " Shop"}`))
			apptest.AssertReplays(t, changed, retry.Keyed("change").Patch(path, `{"name": "Renamed"}`))
			apptest.AssertReplays(t, deleted, retry.Keyed("delete").Delete(path))
			apptest.AssertReplays(t, needless, retry.Keyed("delete again").Delete(path))
		}
		assert.Equal(t, calls, c.Sim.Calls(""))
		assert.Empty(t, retry.Licenses(t))
	})
}

func TestAKeyBelongsToOneRequestOfOneConsumer(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, _ *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop := newConsumer()
		made := shop.Keyed("create").Issue(t, apptest.OrderedDomain)
		other := shop.Issue(t, "other.example.com")
		shop.Keyed("change").Patch(made.Path(), apptest.Order).Is(t, 200)

		shop.Keyed("create").Post(licenses, apptest.Order).Fails(t, 422, "idempotency_key_reused")
		shop.Keyed("create").Delete(made.Path()).Fails(t, 422, "idempotency_key_reused")
		shop.Keyed("change").Patch(other.Path(), apptest.Order).Fails(t, 422, "idempotency_key_reused")
		assert.Len(t, shop.Licenses(t), 2)
		assert.NotEqual(t, made.Key, newConsumer().Keyed("create").Issue(t, apptest.OrderedDomain).Key)
	})
}

func TestAKeyInProgressHoldsThroughARedisFlush(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	shop.Client = shop.Keyed("order-1")
	op, wake := stallCreate(t, c, shop, apptest.Before(operation.Sent))

	require.NoError(t, c.KV.FlushAll(t.Context()).Err())
	waitsFor(t, op, shop.Post(licenses, apptest.Order))
	shop.Post(licenses, `{"name": "Other", "domain": "other.example.com"}`).Fails(t, 422, "idempotency_key_reused")

	first := wake().Is(t, 201)
	apptest.AssertReplays(t, first, shop.Post(licenses, apptest.Order))
	boughtOnce(t, c, shop, bought(t, first), 1)
}

func TestConcurrentRequestsWithOneKeyWriteOnceWithoutRedis(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, c *apptest.Cluster, newConsumer func() apptest.Consumer) {
		shop, other := newConsumer(), c.AddReplica()
		c.Redis.Cut()
		answers := race(t, c, shop.Keyed("order-1"), other)

		made := shop.Licenses(t)
		require.Len(t, made, 1)
		for _, answer := range answers {
			if answer.Status == 201 {
				assert.Equal(t, made[0].ID, bought(t, answer))
			} else {
				answer.Fails(t, 409, "operation_pending")
			}
		}
		assert.LessOrEqual(t, c.Sim.Calls("POST"), 1)
	})
}

func TestAFailureThatChangedNothingFreesTheKey(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	keyed := shop.Keyed("order-1")

	keyed.Post(licenses, `{"name": ""}`).Fails(t, 422, "validation_failed")
	keyed.Patch(licenses+"/lic_none", apptest.Order).Fails(t, 404, "not_found")
	c.Sim.Script("GET", apptest.FailBeforeCommit)
	keyed.Post(licenses, apptest.Order).Fails(t, 502, "provider_error")
	c.Sim.Script("POST", statamicsim.Fault{Status: 422})
	keyed.Post(licenses, apptest.Order).Fails(t, 422, "provider_rejected")

	boughtOnce(t, c, shop, keyed.Issue(t, "other.example.com").ID, 2)
}

func TestKeysMayBeQuotedButNotEmptyOrTooLong(t *testing.T) {
	t.Parallel()
	shop := apptest.Start(t).Local()

	for plain, quoted := range map[string]string{
		"order 1": `"order 1"`, `a"b\c`: `"a\"b\\c"`, strings.Repeat("é", 255): `"` + strings.Repeat("é", 255) + `"`,
	} {
		apptest.AssertReplays(t, shop.Keyed(plain).Post(licenses, apptest.Order).Is(t, 201), shop.Keyed(quoted).Post(licenses, apptest.Order))
	}
	for _, key := range []string{"", `""`, "\xff", strings.Repeat("k", 256)} {
		assert.Contains(t, shop.Keyed(key).Post(licenses, apptest.Order).Fails(t, 422, "validation_failed").Errors, "Idempotency-Key")
	}
	assert.Len(t, shop.Licenses(t), 3)
}

func TestAKeyLasts72Hours(t *testing.T) {
	t.Parallel()
	apptest.OnBothProviders(t, func(t *testing.T, c *apptest.Cluster, newConsumer func() apptest.Consumer) {
		keyed := newConsumer().Keyed("order-1")
		keyed.Issue(t, "first.example.com")

		c.Exec(t, `UPDATE idempotency_keys SET expires_at = expires_at - interval '71 hours'`)
		keyed.Post(licenses, apptest.Order).Fails(t, 422, "idempotency_key_reused")
		c.Exec(t, `UPDATE idempotency_keys SET expires_at = expires_at - interval '1 hour'`)
		apptest.AssertReplays(t, keyed.Post(licenses, apptest.Order).Is(t, 201), keyed.Post(licenses, apptest.Order))
	})
}
