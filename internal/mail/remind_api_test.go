package mail_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/idempotency"
	"keyward/internal/provider/local"
	"keyward/internal/testkit/apptest"
)

func TestWhoIsReminded(t *testing.T) {
	t.Parallel()
	c, box, vendor := start(t)
	soon := inDays(3)
	expiring := `, "expires_at": "` + soon + `"`
	due := issue(t, vendor, "expiry@example.com", expiring+`, "updates_until": "`+soon+`"`)
	issue(t, vendor, "updates@example.com", `, "updates_until": "`+soon+`"`)
	later := issue(t, vendor, "later@example.com", `, "expires_at": "`+inDays(30)+`"`)
	issue(t, vendor, "expired@example.com", `, "expires_at": "`+inDays(-1)+`"`)
	suspended := issue(t, vendor, "suspended@example.com", "")
	vendor.Post(suspended.Path()+"/suspend", "").Is(t, http.StatusOK)
	vendor.Patch(suspended.Path(), `{"expires_at": "`+soon+`"}`).Is(t, http.StatusOK)

	vendor.Post("/api/plans", `{"code": "trial", "name": "Trial", "duration": "P3D", "trial": true}`).Is(t, http.StatusCreated)
	c.Client("").Post("/api/trials", fmt.Sprintf(`{"consumer": %q, "plan": "trial", "fingerprint": "pc", "email": "trial@example.com"}`, vendor.ID)).
		Is(t, http.StatusCreated)
	vendor.Post("/api/imports", `{"licenses": [{"key": "imported-1", "email": "imported@example.com"`+expiring+`}]}`).Is(t, http.StatusOK)
	vendor.Post("/api/imports?update=true", `{"licenses": [{"key": "`+later.Key+`"`+expiring+`}]}`).Is(t, http.StatusOK)
	require.Equal(t, 2, c.Count(t, "licenses WHERE email IN ('imported@example.com', 'later@example.com') AND expires_at = $1", soon))

	latecomer := c.Local()
	issue(t, latecomer, "before-mail@example.com", expiring)
	c.AwaitMail(t)
	c.Admin.Patch(latecomer.Path(), `{"mail_from": "late@example.com"}`).Is(t, http.StatusOK)
	vendor.Patch(due.Path(), `{"name": "Edited after its reminder"}`).Is(t, http.StatusOK)
	c.AwaitMail(t)

	subjects := map[string]string{}
	for _, m := range box.Messages() {
		subjects[m.To] += m.Subject
	}
	assert.Equal(t, map[string]string{
		"expiry@example.com":  "Your license for Acme expires on " + soon[:10],
		"updates@example.com": "Your updates for Acme end on " + soon[:10],
	}, subjects)
}

func TestASubscriberIsRemindedOnlyAfterCancelling(t *testing.T) {
	t.Parallel()
	c, box, vendor := start(t)
	pay(t, vendor, "first", "ada@example.com", `, "renews": true, "paid_until": "`+inDays(3)+`"`)
	c.AwaitMail(t)
	require.Len(t, box.Messages(), 1, "the key")

	_, err := local.New(c.DB, vendor.ID).SetRenews(t.Context(), idempotency.Request{ConsumerID: vendor.ID}, "sub-ada@example.com", false)
	require.NoError(t, err)
	c.AwaitMail(t)
	require.Len(t, box.Messages(), 2)
	assert.Contains(t, box.Messages()[1].Subject, "Your license for Editor expires")
}

func TestAReminderIsDroppedIfItsLicenseChangesWhileItWaits(t *testing.T) {
	t.Parallel()
	c, box, vendor := start(t)
	box.RefuseRecipients(451, "try later")
	expiring := `, "expires_at": "` + inDays(3) + `"`
	renewed := issue(t, vendor, "renewed@example.com", expiring)
	suspended := issue(t, vendor, "suspended@example.com", expiring)
	deleted := issue(t, vendor, "deleted@example.com", expiring)
	issue(t, vendor, "unchanged@example.com", expiring)
	c.AwaitCount(t, 4, "mails WHERE error <> ''")

	vendor.Post(renewed.Path()+"/renew", `{"by": "P1Y"}`).Is(t, http.StatusOK)
	vendor.Post(suspended.Path()+"/suspend", "").Is(t, http.StatusOK)
	vendor.Delete(deleted.Path()).Is(t, http.StatusNoContent)
	box.Accept()
	c.Exec(t, `UPDATE mails SET due_at = now() WHERE due_at < now() + interval '1 minute'`)
	c.AwaitMail(t)
	assert.Equal(t, []string{"unchanged@example.com"}, recipients(box))
}

func TestNoReminderIsQueuedWithoutAServer(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	issue(t, c.Mailer(), "ada@example.com", `, "expires_at": "`+inDays(3)+`"`)
	c.AwaitReminders(t)

	require.NoError(t, sender(t, c, apptest.Mailbox(t)).Remind(t.Context()))
	assert.Zero(t, c.Count(t, "mails"))
}
