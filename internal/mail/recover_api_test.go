package mail_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func recoverKeys(c *apptest.Cluster, consumerID, email string) apptest.Answer {
	return c.Client("").Post("/api/recover", fmt.Sprintf(`{"consumer": %q, "email": %q}`, consumerID, email))
}

func TestRecoveryMailsAnAddressItsOwnKeys(t *testing.T) {
	t.Parallel()
	c, box, vendor := start(t)
	first := issue(t, vendor, "ada@fass.example", "")
	second := issue(t, vendor, "Ada@Fass.example", "")
	lookalike := issue(t, vendor, "ada@faß.example", "")
	otherVendors := issue(t, c.Mailer(), "ada@fass.example", "")

	var known, unknown apptest.Answer
	forKnown := c.Replica.Statements(func() { known = recoverKeys(c, vendor.ID, " Ada <ADA@fass.example> ").Is(t, http.StatusAccepted) })
	forUnknown := c.Replica.Statements(func() { unknown = recoverKeys(c, vendor.ID, "nobody@example.com").Is(t, http.StatusAccepted) })
	assert.Equal(t, forKnown, forUnknown)
	assert.Equal(t, known.Body, unknown.Body)
	assert.Equal(t, "*", known.Header.Get("Access-Control-Allow-Origin"))
	c.AwaitMail(t)

	require.Len(t, box.Messages(), 1)
	m := box.Messages()[0]
	assert.Equal(t, "ada@fass.example", strings.ToLower(m.To))
	assert.Contains(t, m.Body, first.Key)
	assert.Contains(t, m.Body, second.Key)
	assert.NotContains(t, m.Body, lookalike.Key)
	assert.NotContains(t, m.Body, otherVendors.Key)
	assert.Equal(t, 1, c.Count(t, "mails"), "an address without a license is not kept")
}

func TestRecoveryIsLimited(t *testing.T) {
	t.Parallel()
	c, _, vendor := start(t)
	issue(t, vendor, "ada@example.com", "")
	for _, address := range []string{"ada@example.com", "nobody@example.com"} {
		for range 5 {
			recoverKeys(c, vendor.ID, address).Is(t, http.StatusAccepted)
		}
		recoverKeys(c, strings.ToUpper(vendor.ID), strings.ToUpper(address)).Fails(t, http.StatusTooManyRequests, "rate_limited")
	}
	recoverKeys(c, vendor.ID, "no address").Fails(t, http.StatusUnprocessableEntity, "validation_failed")
	withoutSender := recoverKeys(c, c.Local().ID, "ada@example.com").Fails(t, http.StatusConflict, "mail_off")
	assert.Equal(t, withoutSender.Detail, recoverKeys(c, "con_unknown", "ada@example.com").Fails(t, http.StatusConflict, "mail_off").Detail)

	const asked, perClient = 14, 30
	for i := range perClient - asked {
		recoverKeys(c, vendor.ID, fmt.Sprintf("%d@example.com", i)).Is(t, http.StatusAccepted)
	}
	recoverKeys(c, vendor.ID, "next@example.com").Fails(t, http.StatusTooManyRequests, "rate_limited")
	next := fmt.Sprintf(`{"consumer": %q, "email": "next@example.com"}`, vendor.ID)
	vendor.Post("/api/recover", next).Is(t, http.StatusAccepted)

	c.Exec(t, `INSERT INTO mails (consumer_id, kind, recipient, due_at)
		SELECT $1, 'recovery', 'a@example.com', now() + interval '1 hour' FROM generate_series(1, 1000)`, vendor.ID)
	vendor.Post("/api/recover", next).Fails(t, http.StatusTooManyRequests, "rate_limited")
}
