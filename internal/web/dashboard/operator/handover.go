package operator

import (
	"fmt"

	"keyward/internal/consumer"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// handoverQuestion returns what to ask before the visit's consumer gets the account of next. It is zero if the
// change loses nothing.
func (d Dashboard) handoverQuestion(v *ui.Visit, next consumer.Consumer) (none ui.Confirmation, _ error) {
	if next.Account.ID == v.Consumer.Account.ID {
		return none, nil
	}
	licenses, err := d.Licenses(next)
	if err != nil {
		return none, err
	}
	if next.Account.Provider != v.Consumer.Account.Provider {
		return d.switchQuestion(v, next, licenses), nil
	}
	h, err := v.Licenses.CheckHandover(v.Context(), licenses)
	if err != nil || h.Safe() {
		return none, err
	}
	q := ui.Confirmation{Title: "Replace the provider token of " + v.Consumer.Name + "?", Detail: d.handoverLoss(v, h), Button: "Replace it"}
	if next.Account.Name != v.Consumer.Account.Name {
		q.Title = "Switch " + v.Consumer.Name + " to the account " + next.Account.Name + "?"
		q.Button = "Switch"
	}
	return q, nil
}

// switchQuestion is handoverQuestion for a change of provider.
func (d Dashboard) switchQuestion(v *ui.Visit, next consumer.Consumer, licenses license.Service) ui.Confirmation {
	var trouble, loss string
	if next.Account.Provider != consumer.Local {
		trouble = troubleWith(licenses.Look(v.Context()), next.Account.Provider)
	}
	if v.HasOutsideProvider() {
		loss = d.leftBehind(v)
	}
	if trouble == "" && loss == "" {
		return ui.Confirmation{}
	}
	return ui.Confirmation{Title: "Switch " + v.Consumer.Name + " to " + next.Account.Provider + "?", Detail: trouble + " " + loss, Button: "Switch"}
}

// handoverLoss says why a handover is not safe, and what it would lose.
func (d Dashboard) handoverLoss(v *ui.Visit, h license.Handover) string {
	const inDoubt = " If they belong to another account, the present one is left behind. "
	trouble := troubleWith(h.Next, v.Consumer.Account.Provider)
	sees := "With the new settings it would see " + ui.Plural(h.Next.Licenses, v.LicenseNoun())
	switch {
	case h.Next.Refused():
		return trouble + " " + d.leftBehind(v)
	case h.Next.Err != nil:
		return trouble + inDoubt + d.leftBehind(v)
	case h.SameAccount:
		return fmt.Sprintf("%s of the same account, where it now sees %s. The others stay there, and this consumer can no longer manage them.",
			sees, ui.Count(int64(h.Present.Licenses)))
	case h.Compared || (h.Present.Err == nil && h.Present.Licenses == 0):
		return sees + ", in what seems to be another account. " + d.leftBehind(v)
	}
	return sees + ", but Keyward could not compare them with the present ones." + inDoubt + d.leftBehind(v)
}

// troubleWith says why new settings did not work at a provider, or returns "" if they did.
func troubleWith(s license.Sight, provider string) string {
	switch {
	case s.Refused():
		return ui.Capitalize(provider) + " refuses the new settings, so this consumer's calls to it would fail."
	case s.Err != nil:
		return "Keyward got no usable answer from " + ui.Capitalize(provider) + ", and so cannot check the new settings."
	}
	return ""
}
