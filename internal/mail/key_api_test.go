package mail_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestOnlyThePaymentThatIssuesALicenseMailsItsKey(t *testing.T) {
	t.Parallel()
	c, box, vendor := start(t)
	l := pay(t, vendor, "first", "ada@example.com", "")
	c.AwaitMail(t)
	pay(t, vendor, "first", "ada@example.com", "")
	pay(t, vendor, "second", "ada@example.com", `, "paid_until": "`+inDays(700)+`"`)
	pay(t, c.Local(), "first", "no-sender@example.com", "")
	issue(t, vendor, "by-hand@example.com", "")
	c.AwaitMail(t)

	require.Equal(t, []string{"ada@example.com"}, recipients(box))
	m := box.Messages()[0]
	assert.Equal(t, `"Acme" <licenses@acme.example>`, m.From)
	assert.Equal(t, "Your license key for Editor", m.Subject)
	assert.Contains(t, m.Body, "\n"+l.Key+"\n")
	assert.Equal(t, 1, c.Count(t, "mails m WHERE state = 'sent' AND strpos(m::text, $1) = 0", l.Key))
}

func TestAVendorSendsAKeyAgain(t *testing.T) {
	t.Parallel()
	c, box, vendor := start(t)
	l := issue(t, vendor, "ada@example.com", "")
	send := l.Path() + "/send-key"
	vendor.Keyed("once").Post(send, "").Is(t, http.StatusAccepted)
	c.AwaitMail(t)
	vendor.Keyed("once").Post(send, "").Is(t, http.StatusAccepted)
	c.AwaitMail(t)
	require.Len(t, box.Messages(), 1)
	assert.Contains(t, box.Messages()[0].Body, l.Key)
	assert.Equal(t, 1, c.Count(t, "events WHERE type = 'license.mail_queued'"))

	vendor.Post(issue(t, vendor, "", "").Path()+"/send-key", "").Fails(t, http.StatusUnprocessableEntity, "validation_failed")
	c.Mailer().Post(send, "").Fails(t, http.StatusNotFound, "not_found")
	c.Local().Post(send, "").Fails(t, http.StatusConflict, "mail_off")
	for range 9 {
		vendor.Post(send, "").Is(t, http.StatusAccepted)
	}
	vendor.Post(send, "").Fails(t, http.StatusTooManyRequests, "rate_limited")
}

func TestOnlyAnAdminGivesASender(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor := c.Local()
	type shown struct {
		MailFrom *string `json:"mail_from"`
	}
	for typed, want := range map[string]*string{
		`" a@acme.example "`:                new("a@acme.example"),
		`"Müller Soft<a@acme.example>"`:     new("Müller Soft <a@acme.example>"),
		`"Acme, Inc. <a@acme.example>"`:     new(`"Acme, Inc." <a@acme.example>`),
		`"\"Acme, Inc.\" <a@acme.example>"`: new(`"Acme, Inc." <a@acme.example>`),
		`null`:                              nil,
	} {
		c.Admin.Patch(vendor.Path(), `{"mail_from": `+typed+`}`).Is(t, http.StatusOK)
		assert.Equal(t, want, apptest.Data[shown](t, vendor.Get("/api/me")).MailFrom, typed)
	}
	for _, typed := range []string{`"Acme"`, `"a@acme.example, b@acme.example"`, `"a@acme.example, B <b@acme.example>"`, `"A\r\nBcc: e <a@acme.example>"`} {
		c.Admin.Patch(vendor.Path(), `{"mail_from": `+typed+`}`).Fails(t, http.StatusUnprocessableEntity, "validation_failed")
	}
	const sender = `{"mail_from": "a@acme.example"}`
	vendor.Patch(vendor.Path(), sender).Fails(t, http.StatusForbidden, "forbidden")
	c.Admin.Patch(c.Statamic().Path(), sender).Fails(t, http.StatusUnprocessableEntity, "validation_failed")

	// This cluster has no SMTP_URL.
	vendor = c.Mailer()
	vendor.Post(issue(t, vendor, "ada@example.com", "").Path()+"/send-key", "").Fails(t, http.StatusConflict, "mail_off")
	recoverKeys(c, vendor.ID, "ada@example.com").Fails(t, http.StatusConflict, "mail_off")
}
