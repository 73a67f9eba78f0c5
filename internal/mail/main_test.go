package mail_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"keyward/internal/mail"
	"keyward/internal/platform/smtp"
	"keyward/internal/platform/smtp/mailbox"
	"keyward/internal/testkit/apptest"
	"keyward/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func start(t *testing.T) (*apptest.Cluster, *mailbox.Mailbox, apptest.Consumer) {
	t.Helper()
	box := apptest.Mailbox(t)
	c := apptest.Start(t, "SMTP_URL="+box.URL())
	return c, box, c.Mailer()
}

// sender returns a service whose passes the test runs itself, for a cluster that has no SMTP_URL.
func sender(t *testing.T, c *apptest.Cluster, box *mailbox.Mailbox) *mail.Service {
	t.Helper()
	var server smtp.Server
	require.NoError(t, server.UnmarshalText([]byte(box.URL())))
	return mail.NewService(c.DB, server, nil, slog.New(slog.DiscardHandler))
}

func inDays(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format(time.RFC3339) }

// issue makes a license for an address. More is further members of its JSON, each after a comma.
func issue(t *testing.T, vendor apptest.Consumer, email, more string) apptest.License {
	t.Helper()
	return vendor.Create(t, fmt.Sprintf(`{"name": "Customer", "email": %q %s}`, email, more))
}

// pay sends a payment of the plan pro, which has the product Editor.
func pay(t *testing.T, vendor apptest.Consumer, id, email, more string) apptest.License {
	t.Helper()
	vendor.Post("/api/plans", `{"code": "pro", "name": "Pro", "product": "Editor", "duration": "P1Y"}`)
	answer := vendor.Post("/api/payments", fmt.Sprintf(`{"id": %q, "reference": %q, "plan": "pro", "email": %q %s}`, id, "sub-"+email, email, more))
	require.Less(t, answer.Status, http.StatusMultipleChoices, "%s", answer.Body)
	return apptest.Data[struct{ License apptest.License }](t, answer).License
}

func recipients(box *mailbox.Mailbox) (all []string) {
	for _, m := range box.Messages() {
		all = append(all, m.To)
	}
	return all
}
