package apptest

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"keyward/internal/platform/smtp/mailbox"
)

// Mailbox starts a real SMTP server, which stops when t ends. A cluster gets its URL as SMTP_URL.
func Mailbox(t testing.TB) *mailbox.Mailbox {
	t.Helper()
	box, err := mailbox.Start()
	require.NoError(t, err)
	t.Cleanup(func() { _ = box.Close() })
	return box
}

// Mailer makes a consumer of the built-in provider whose mail is from Acme.
func (c *Cluster) Mailer() Consumer {
	c.t.Helper()
	vendor := c.Local()
	c.Admin.Patch(vendor.Path(), `{"mail_from": "Acme <licenses@acme.example>"}`).Is(c.t, http.StatusOK)
	return vendor
}

// AwaitMail returns once every reminder that is due has been queued, and no mail waits.
func (c *Cluster) AwaitMail(t testing.TB) {
	t.Helper()
	c.AwaitReminders(t)
	c.AwaitCount(t, 0, "mails WHERE state = 'waiting'")
}

// AwaitReminders returns once every reminder that is due has been queued.
func (c *Cluster) AwaitReminders(t testing.TB) {
	t.Helper()
	c.AwaitCount(t, 0, `licenses, unnest(ARRAY[expires_at, updates_until]) date WHERE date > reminders_after AND date <= now() + interval '168 hours'`)
}
