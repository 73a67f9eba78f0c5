package seller

import (
	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

// onLicense returns an action that loads the license in the path and passes it to do.
func onLicense(do func(*ui.Visit, license.License) (ui.Outcome, error)) ui.Action {
	return func(v *ui.Visit) (ui.Outcome, error) {
		l, _, err := licenseInPath(v)
		if err != nil {
			return ui.Outcome{}, err
		}
		if !v.Can(ui.Reader) {
			// A token that may not read must not learn the license's name from a message.
			l.Name = l.ID
		}
		return do(v, l)
	}
}

func suspend(v *ui.Visit, l license.License) (ui.Outcome, error) {
	_, err := v.Licenses.SetSuspended(v.Context(), v.EditRequest(), l.ID, true, v.Posted("reason"))
	return ui.Done(licensePath(v, l.ID), "The license is suspended."), err
}

func reinstate(v *ui.Visit, l license.License) (ui.Outcome, error) {
	_, err := v.Licenses.SetSuspended(v.Context(), v.EditRequest(), l.ID, false, v.Posted("reason"))
	return ui.Done(licensePath(v, l.ID), "The license is no longer suspended."), err
}

func rotate(v *ui.Visit, l license.License) (ui.Outcome, error) {
	if !v.Confirmed() {
		return ui.Outcome{}, ui.Confirmation{
			Title:  "Replace the key of " + l.Title() + "?",
			Detail: "The old key stops working at once. The seats stay, and you must send the customer the new key.",
			Button: "Replace the key",
		}
	}
	_, err := v.Licenses.Rotate(v.Context(), v.EditRequest(), l.ID)
	return ui.Done(licensePath(v, l.ID), "The license has a new key. Show it, and send it to the customer."), err
}

// renew extends a license. It requires the current version, because two people who answer the same mail would
// otherwise both extend it.
func renew(v *ui.Visit, l license.License) (ui.Outcome, error) {
	faults := fault.Fields{}
	r := license.Renewal{By: ui.IfChanged(v, "by", faults, ui.ParsePeriod).Value, Until: ui.IfChanged(v, "until", faults, ui.OrNone(ui.ParseDeadline)).Value}
	if err := faults.Err(); err != nil {
		return ui.Outcome{}, err
	}
	renewed, err := v.Licenses.Renew(v.Context(), v.EditRequest(), l.ID, r)
	if err != nil {
		return ui.Outcome{}, err
	}
	now := renewed.Result.License
	switch {
	case len(now.Changes(l)) == 0:
		return ui.Done(licensePath(v, l.ID), "The license already lasts that long, and a renewal shortens nothing."), nil
	case now.Terms.ExpiresAt == nil:
		return ui.Done(licensePath(v, l.ID), "The license now has updates until %s.", ui.Timestamp(*now.Terms.UpdatesUntil)), nil
	default:
		return ui.Done(licensePath(v, l.ID), "The license now expires at %s.", ui.Timestamp(*now.Terms.ExpiresAt)), nil
	}
}

func readUsage(v *ui.Visit) (license.Usage, error) {
	faults := fault.Fields{}
	u := license.Usage{Meter: v.Posted("meter"), Amount: ui.IfChanged(v, "amount", faults, ui.OrNone(ui.ParseNumber)).Value}
	return u, faults.Err()
}

func useMeter(v *ui.Visit, l license.License) (ui.Outcome, error) {
	u, err := readUsage(v)
	if err != nil {
		return ui.Outcome{}, err
	}
	used, err := v.Licenses.Use(v.Context(), v.WriteRequest(), l.ID, u)
	return ui.Done(licensePath(v, l.ID), "%s now stands at %d of %d.", u.Meter, used.Result.Used, used.Result.Limit), err
}

func topUp(v *ui.Visit, l license.License) (ui.Outcome, error) {
	u, err := readUsage(v)
	if err != nil {
		return ui.Outcome{}, err
	}
	raised, err := v.Licenses.TopUp(v.Context(), v.WriteRequest(), l.ID, u)
	return ui.Done(licensePath(v, l.ID), "%s has a limit of %d for this period.", u.Meter, raised.Result.Limit), err
}

func clearCertificates(v *ui.Visit, l license.License) (ui.Outcome, error) {
	_, err := v.Licenses.ClearOutstandingCertificates(v.Context(), v.WriteRequest(), l.ID)
	return ui.Done(licensePath(v, l.ID), "The count is cleared. Every seat gets certificates of full length."), err
}

func addSeat(v *ui.Visit, l license.License) (ui.Outcome, error) {
	seat := license.Seat{Fingerprint: v.Posted("fingerprint"), Domain: v.Posted("domain"), Label: v.Posted("label")}
	added, err := v.Licenses.AddActivation(v.Context(), v.WriteRequest(), l.ID, seat)
	if err == nil && added.Result.Activation.ID == "" {
		return ui.Done(licensePath(v, l.ID), "That host is free on this plan, and needs no seat."), nil
	}
	return ui.Done(licensePath(v, l.ID), "It has a seat."), err
}

func freeSeat(v *ui.Visit, l license.License) (ui.Outcome, error) {
	_, err := v.Licenses.RemoveActivation(v.Context(), v.WriteRequest(), l.ID, v.Param("seat"))
	return ui.Done(licensePath(v, l.ID), "The seat is free."), err
}

func deleteLicense(v *ui.Visit, l license.License) (ui.Outcome, error) {
	if !v.Confirmed() {
		detail := "Its key stops working at once, and its seats and meters go with it. This cannot be undone; a suspension can."
		provider := ui.Capitalize(v.Consumer.Account.Provider)
		switch {
		case v.BuysSites():
			detail = "The site is deleted at " + provider + ". This cannot be undone, and a new one is billed again."
		case v.HasOutsideProvider():
			detail = "The license is deleted at " + provider + ", and its key stops working. This cannot be undone."
		}
		return ui.Outcome{}, ui.Confirmation{
			Title:  "Delete " + l.Title() + "?",
			Detail: detail,
			Button: "Delete for good",
		}
	}
	_, err := v.Licenses.Delete(v.Context(), v.WriteRequest(), l.ID)
	return ui.Done(v.Base()+"/licenses", "%s was deleted.", l.Title()), err
}
