package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/testkit/apptest"
)

func TestAVendorEditsATextAndSendsAKeyThatACustomerThenRecovers(t *testing.T) {
	t.Parallel()
	box := apptest.Mailbox(t)
	c := apptest.Start(t, "SMTP_URL="+box.URL())
	vendor := c.Mailer()
	l := vendor.Create(t, `{"name": "<b>{key}</b>", "email": "ada@example.com"}`)
	v, base := signedInWith(t, c, vendor.Token), "/consumers/"+vendor.ID

	texts := v.get(t, base+"/mail")
	for want, typed := range map[string][]string{
		"Must hold {key}":                {"body", "Thanks!"},
		"Has {{ name }}, which is not":   {"body", "{{ name }} {key}"},
		"Must not hold a key":            {"subject", "It is {key}"},
		"Must be at most 5000 character": {"body", strings.Repeat("{key}", 1001)},
	} {
		assert.Contains(t, v.submit(t, texts, "/mail/key", typed...).text("details[open] .error"), want)
	}
	v.submit(t, texts, "/mail/key", "subject", "Für {name}", "body", "Hallo {name},\r\n{key}")
	assert.Contains(t, v.submit(t, texts, "/mail/key", "subject", "Late").text("[role=alert]"), "Nothing was saved")

	assert.Contains(t, v.submit(t, v.get(t, base+"/licenses/"+l.ID), "/send-key").text("[role=status]"), "queued")
	c.AwaitMail(t)
	require.Len(t, box.Messages(), 1)
	assert.Equal(t, "Für <b>{key}</b>", box.Messages()[0].Subject)
	assert.Equal(t, "Hallo <b>{key}</b>,\n"+l.Key+"\n", box.Messages()[0].Body)
	assert.Contains(t, v.get(t, base+"/licenses/"+l.ID).text("#mail"), "ada@example.com sent")

	ada := customer(t, c)
	lost := ada.get(t, ada.below(ada.get(t, "/"+vendor.ID).find("main a").AttrOr("href", "")))
	assert.Contains(t, ada.submit(t, lost, "/recover", "email", "ada").text(".error"), "e-mail address")
	assert.Equal(t, ada.submit(t, lost, "/recover", "email", "nobody@example.com").html, ada.submit(t, lost, "/recover", "email", "ada@example.com").html)
	c.AwaitMail(t)
	require.Len(t, box.Messages(), 2)
	assert.Contains(t, box.Messages()[1].Body, l.Key)
}

func TestFailedMailShowsToTheVendorAndTheOperator(t *testing.T) {
	t.Parallel()
	box := apptest.Mailbox(t)
	c := apptest.Start(t, "SMTP_URL="+box.URL())
	vendor := c.Mailer()
	v, admin, base := signedInWith(t, c, vendor.Token), signedIn(t, c), "/consumers/"+vendor.ID
	send := vendor.Create(t, `{"name": "Ada", "email": "ada@example.com"}`).Path() + "/send-key"

	box.RefuseRecipients(550, "no such user")
	vendor.Post(send, "").Is(t, http.StatusAccepted)
	c.AwaitMail(t)
	assert.Regexp(t, "ada@example.com failed .*no such user", v.get(t, base+"/mail?show=failures").text("#log"))
	assert.Contains(t, admin.get(t, "/").text("main"), "Some mail was given up")

	box.RefuseRecipients(451, "disk full")
	vendor.Post(send, "").Is(t, http.StatusAccepted)
	c.AwaitCount(t, 1, "mails WHERE server_fault")
	log := v.get(t, base+"/mail").text("#log")
	assert.Contains(t, log, "retrying")
	assert.NotContains(t, log, "127.0.0.1")
	assert.Contains(t, admin.get(t, base+"/mail").text("#log"), "disk full")
	assert.Regexp(t, "Mail is failing.*disk full", admin.get(t, "/").text("main"))
}

func TestNoPageOffersMailWhileItIsOff(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	vendor, admin := c.Local(), signedIn(t, c)
	base := "/consumers/" + vendor.ID
	l := vendor.Create(t, `{"name": "Ada", "email": "ada@example.com"}`)
	assert.NotContains(t, admin.get(t, "/").text("main"), "SMTP_URL")

	admin.submit(t, admin.get(t, base), vendor.ID, "mail_from", "licenses@acme.example")
	assert.Contains(t, admin.get(t, "/").text("main"), "SMTP_URL is not set")
	assert.Contains(t, admin.get(t, base+"/mail").text(".notice"), "Mail is off")
	assert.Zero(t, admin.get(t, base+"/licenses/"+l.ID).find(`form[action$="/send-key"]`).Length())
	assert.NotContains(t, customer(t, c).get(t, "/"+vendor.ID).text("main"), "Lost")
}
