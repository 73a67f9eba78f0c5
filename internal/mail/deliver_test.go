package mail_test

import (
	"log/slog"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"keyward/internal/mail"
	"keyward/internal/platform/smtp"
	"keyward/internal/testkit/apptest"
)

func TestAFailedMailIsTriedAgainWithTheKeyAsItIsThen(t *testing.T) {
	t.Parallel()
	c, box := apptest.Start(t), apptest.Mailbox(t)
	s, vendor := sender(t, c, box), c.Mailer()
	l := pay(t, vendor, "first", "typo@example.com", "")
	box.RefuseContent(554, "spam: "+l.Key)
	require.NoError(t, s.Deliver(t.Context()))
	assert.Equal(t, 1, c.Count(t, "mails WHERE state = 'waiting' AND due_at > updated_at AND error LIKE '%spam: [key]%'"))

	rotated := apptest.Data[apptest.License](t, vendor.Post(l.Path()+"/rotate", ""))
	vendor.Patch(l.Path(), `{"email": "ada@example.com"}`).Is(t, http.StatusOK)
	box.Accept()
	c.Exec(t, `UPDATE mails SET due_at = now()`)
	require.NoError(t, s.Deliver(t.Context()))
	require.Equal(t, []string{"ada@example.com"}, recipients(box))
	assert.Contains(t, box.Messages()[0].Body, rotated.Key)
	assert.Equal(t, 1, c.Count(t, "mails WHERE state = 'sent' AND error = '' AND recipient = 'ada@example.com'"))
}

func TestOldMailNeverGoesOut(t *testing.T) {
	t.Parallel()
	c, box := apptest.Start(t), apptest.Mailbox(t)
	vendor := c.Mailer()
	pay(t, vendor, "first", "pruned@example.com", "")
	c.Exec(t, `UPDATE mails SET created_at = now() - interval '73 hours'`)
	require.NoError(t, mail.NewService(c.DB, smtp.Server{}, nil, slog.New(slog.DiscardHandler)).Prune(t.Context()))
	c.AwaitCount(t, 1, "mails WHERE state = 'failed' AND error LIKE '%SMTP_URL%'")

	pay(t, vendor, "second", "overdue@example.com", "")
	c.Exec(t, `UPDATE mails SET created_at = now() - interval '31 days' WHERE state = 'waiting'`)
	s := sender(t, c, box)
	require.NoError(t, s.Deliver(t.Context()))
	assert.Empty(t, box.Messages())

	require.NoError(t, s.Prune(t.Context()))
	assert.Equal(t, 1, c.Count(t, "mails"))
	assert.Equal(t, 1, c.Count(t, "mails WHERE state = 'failed'"))
}

func TestALockedOutConsumersMailWaits(t *testing.T) {
	t.Parallel()
	c, box, vendor := start(t)
	box.RefuseContent(451, "try later")
	pay(t, vendor, "first", "buyer@example.com", "")
	expiring := issue(t, vendor, "expiring@example.com", "")
	c.AwaitCount(t, 1, "mails WHERE error <> ''")

	c.Admin.Patch(vendor.Path(), `{"active": false}`).Is(t, http.StatusOK)
	box.Accept()
	c.Exec(t, `UPDATE licenses SET expires_at = now() + interval '6 days' WHERE id = $1`, expiring.ID)
	c.AwaitReminders(t)
	c.Exec(t, `UPDATE mails SET due_at = now(), created_at = now() - interval '5 days'`)
	require.NoError(t, sender(t, c, box).Deliver(t.Context()))
	assert.Empty(t, box.Messages())

	c.Admin.Patch(vendor.Path(), `{"active": true}`).Is(t, http.StatusOK)
	c.AwaitMail(t)
	assert.ElementsMatch(t, []string{"buyer@example.com", "expiring@example.com"}, recipients(box))
}

func TestReplicasShareABacklogFairly(t *testing.T) {
	t.Parallel()
	const backlog = 60
	c, box := apptest.Start(t), apptest.Mailbox(t)
	busy := c.Mailer()
	issue(t, busy, "busy@example.com", "")
	c.Exec(t, `INSERT INTO mails (consumer_id, kind, recipient) SELECT $1, 'recovery', 'busy@example.com' FROM generate_series(1, $2)`, busy.ID, backlog)
	pay(t, c.Mailer(), "first", "quiet@example.com", "")

	var replicas errgroup.Group
	for range 2 {
		s := sender(t, c, box)
		replicas.Go(func() error { return s.Deliver(t.Context()) })
	}
	require.NoError(t, replicas.Wait())
	assert.Len(t, box.Messages(), backlog+1)
	assert.Less(t, slices.Index(recipients(box), "quiet@example.com"), backlog*2/3)
}
