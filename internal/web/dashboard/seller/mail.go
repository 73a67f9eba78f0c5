package seller

import (
	"keyward/internal/license"
	"keyward/internal/mail"
	"keyward/internal/web/dashboard/ui"
)

// mailText is the form for one kind of mail.
type mailText struct {
	mail.Text
	Kind        mail.Kind
	Title, When string
}

var mailKinds = []mailText{
	{Kind: mail.Key, Title: "The key", When: "When a payment issues or reinstates a license, and when you send its key again."},
	{Kind: mail.Expiry, Title: "Before an expiry", When: "A week before a license expires, unless a subscription will renew it."},
	{Kind: mail.Updates, Title: "Before updates end", When: "A week before a license's updates end, unless a subscription will renew them."},
	{Kind: mail.Recovery, Title: "Lost keys", When: "When a customer asks for the keys of an address."},
}

// mailOff returns why the consumer's mail is off, or "" if it is on.
func (d Dashboard) mailOff(v *ui.Visit) string {
	if err := d.Mail.CheckOn(v.Consumer); err != nil {
		return err.Error()
	}
	return ""
}

func (d Dashboard) showMail(v *ui.Visit) error {
	if v.HasOutsideProvider() {
		return ui.ErrNoSuchPage
	}
	after, err := v.Cursor()
	if err != nil {
		return err
	}
	onlyFailures := v.Filter("show") == "failures"
	entries, err := d.Mail.List(v.Context(), mail.Query{ConsumerID: v.Consumer.ID, OnlyFailures: onlyFailures, After: after, Limit: ui.PerPage})
	if err != nil {
		return err
	}
	texts, err := d.Mail.Texts(v.Context(), v.Consumer.ID)
	if err != nil {
		return err
	}
	var forms []mailText
	for _, form := range mailKinds {
		form.Text = texts[form.Kind]
		forms = append(forms, form)
	}
	return ui.Render(v, templates, "mail", "Mail", struct {
		Off          string
		OnlyFailures bool
		Log          ui.Listing[mail.Entry]
		Texts        []mailText
	}{Off: d.mailOff(v), OnlyFailures: onlyFailures, Log: ui.ByCursor(v, entries), Texts: forms})
}

func (d Dashboard) saveMailText(v *ui.Visit) (ui.Outcome, error) {
	page := v.Base() + "/mail"
	if v.HasOutsideProvider() {
		return ui.Outcome{}, ui.ErrNoSuchPage
	}
	if v.Unchanged() {
		return ui.NothingChanged(page), nil
	}
	text := mail.Text{Subject: v.Posted("subject"), Body: v.Posted("body")}
	err := d.Mail.SetText(v.Context(), v.Consumer.ID, mail.Kind(v.Param("kind")), text, v.Precondition())
	return ui.Done(page, "The text was saved."), err
}

// licenseMail is the card about mail on a license's page.
type licenseMail struct {
	Off    string
	Latest []mail.Entry
}

func (d Dashboard) readLicenseMail(v *ui.Visit, l license.License) (licenseMail, error) {
	const shown = 5
	latest, err := d.Mail.List(v.Context(), mail.Query{ConsumerID: v.Consumer.ID, LicenseID: l.ID, Limit: shown})
	return licenseMail{Off: d.mailOff(v), Latest: latest.Items}, err
}

func (d Dashboard) sendKey(v *ui.Visit, l license.License) (ui.Outcome, error) {
	_, err := d.Mail.SendKey(v.Context(), v.Consumer, v.Licenses, v.EditRequest(), l.ID)
	return ui.Done(licensePath(v, l.ID), "A mail with the key is queued."), err
}
