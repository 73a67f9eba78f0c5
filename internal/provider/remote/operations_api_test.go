package remote_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

func domainsOf(t *testing.T, answer apptest.Answer) (domains []string) {
	t.Helper()
	for _, op := range apptest.Data[[]apptest.Operation](t, answer) {
		domains = append(domains, op.Domain)
	}
	return domains
}

func TestOperationsAreListedToTheirConsumerAndToAdmins(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	sibling := c.StatamicWith(shop.Account)
	sibling.Issue(t, "sibling.example.com")
	shop.Issue(t, "done.example.com")
	op := apptest.UnknownCreate(t, c, apptest.FailBeforeCommit, shop.Keyed("order-1"))

	want := apptest.Operation{ID: op.ID, Kind: "create", Status: "pending", Domain: apptest.OrderedDomain, Key: "order-1"}
	assert.Equal(t, want, apptest.Data[apptest.Operation](t, shop.Get(op.Path())))
	sibling.Get(op.Path()).Fails(t, 404, "not_found")
	sibling.Post(op.Path()+"/cancel", "").Fails(t, 404, "not_found")

	first := shop.Get(operations + "?per_page=1")
	second := shop.Get(operations + "?per_page=1&cursor=" + first.Meta(t).NextCursor)
	assert.Equal(t, []string{apptest.OrderedDomain}, domainsOf(t, first))
	assert.Equal(t, []string{"done.example.com"}, domainsOf(t, second))
	assert.Empty(t, second.Meta(t).NextCursor)
	assert.Equal(t, []string{"done.example.com"}, domainsOf(t, shop.Get(operations+"?status=succeeded")))
	shop.Get(operations+"?status=lost").Fails(t, 422, "validation_failed")

	assert.Equal(t, []string{"sibling.example.com"}, domainsOf(t, c.Admin.Get(allOperations+"?consumer_id="+sibling.ID)))
	assert.Empty(t, domainsOf(t, c.Admin.Get(allOperations+"?status=needs_review")))
	want.ConsumerID, want.State = shop.ID, "unknown"
	want.Error = apptest.Problem{Code: "provider_error", Detail: "statamic answered 500"}
	assert.Equal(t, []apptest.Operation{want}, apptest.Data[[]apptest.Operation](t, c.Admin.Get(allOperations+"?status=unresolved")))
}

func TestAnOddOperationIdIsNotFound(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	for _, id := range []string{"op_none", "%00", "%ff"} {
		op := apptest.Operation{ID: id}
		shop.Get(op.Path()).Fails(t, 404, "not_found")
		shop.Post(op.Path()+"/cancel", "").Fails(t, 404, "not_found")
		settle(c, op, `{"status": "failed"}`).Fails(t, 404, "not_found")
	}
}

func TestOnlyExpiredKeysAndOldFinishedOperationsArePruned(t *testing.T) {
	t.Parallel()
	c, shop := apptest.StartJournal(t)
	shop.Keyed("old").Issue(t, "old.example.com")
	op := apptest.UnknownCreate(t, c, apptest.FailBeforeCommit, shop.Keyed("unresolved"))
	c.Exec(t, `UPDATE operations SET created_at = created_at - interval '31 days', finished_at = finished_at - interval '31 days'`)
	c.Exec(t, `UPDATE idempotency_keys SET expires_at = expires_at - interval '31 days'`)
	shop.Keyed("recent").Issue(t, "recent.example.com")

	c.AddReplica() // which prunes as it starts
	c.AwaitCount(t, 0, `operations WHERE idempotency_key = 'old'`)
	c.AwaitCount(t, 0, `idempotency_keys WHERE key = 'old'`)
	assert.Equal(t, []string{"recent.example.com", apptest.OrderedDomain}, domainsOf(t, shop.Get(operations)))
	assert.Equal(t, 2, c.Count(t, "idempotency_keys"))
	waitsFor(t, op, shop.Keyed("unresolved").Post(licenses, apptest.Order))
}
