package remote_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"keyward/internal/testkit/apptest"
)

// twoTokens returns two consumers with different tokens of one Statamic user, who has one site. Each
// consumer calls its own replica.
func twoTokens(t *testing.T) (c *apptest.Cluster, account string, shops []apptest.Client) {
	t.Helper()
	c, first := apptest.StartJournal(t)
	apptest.AddSites(c, first, 1)
	c.Sim.AddToken(first.Account, "second-token")
	second := c.StatamicWith("second-token")
	for _, shop := range []apptest.Consumer{first, second} {
		c.Admin.Patch(shop.Path(), `{"max_licenses": 4}`).Is(t, 200)
	}
	return c, first.Account, []apptest.Client{first.Client, second.On(c.AddReplica())}
}

func TestTwoTokensOfOneUserShareTheCap(t *testing.T) {
	t.Parallel()
	c, account, shops := twoTokens(t)
	c.Sim.Script("POST", apptest.FailBeforeCommit)
	shops[0].Post(licenses, apptest.Order).Fails(t, 502, "provider_error") // which may yet buy its site

	var answers []<-chan apptest.Answer
	for i := range 12 {
		answers = append(answers, shops[i%2].Go("POST", licenses, siteNumber(i)))
	}
	for _, pending := range answers {
		if answer := apptest.Await(t, pending); answer.Status != 201 {
			answer.Fails(t, 409, "quota_exceeded")
		}
	}
	assert.Len(t, c.Sim.Sites(account), 3)
}

func TestTwoTokensOfOneUserShareTheirClaims(t *testing.T) {
	t.Parallel()
	c, account, shops := twoTokens(t)
	var answers []<-chan apptest.Answer
	for _, shop := range shops {
		answers = append(answers, shop.Go("POST", licenses, siteNumber(0)))
	}
	assert.ElementsMatch(t, []int{201, 409}, []int{apptest.Await(t, answers[0]).Status, apptest.Await(t, answers[1]).Status})
	assert.Len(t, c.Sim.Sites(account), 2)

	c.Sim.Script("POST", apptest.FailBeforeCommit)
	shops[0].Post(licenses, apptest.Order).Fails(t, 502, "provider_error")
	refused := shops[1].Post(licenses, apptest.Order).Fails(t, 409, "operation_pending")
	assert.Empty(t, refused.OperationID, "it is another consumer's")

	stranger := c.Statamic()
	apptest.AddSites(c, stranger, 1)
	stranger.Post(licenses, apptest.Order).Is(t, 201)
}
