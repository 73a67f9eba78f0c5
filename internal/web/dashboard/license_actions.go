package dashboard

import (
	"keyward/internal/fault"
	"keyward/internal/license"
)

// onLicense adapts an action on the license in the path.
func onLicense(do func(*visit, license.License) (outcome, error)) action {
	return func(v *visit) (outcome, error) {
		l, _, err := v.license()
		if err != nil {
			return outcome{}, err
		}
		if !v.can(read) {
			l.Name = l.ID // which is all that its messages may show
		}
		return do(v, l)
	}
}

func suspend(v *visit, l license.License) (outcome, error) {
	_, err := v.licenses.SetSuspended(v.Context(), v.edit(), l.ID, true, v.posted("reason"))
	return done(v.licensePath(l.ID), "The license is suspended."), err
}

func reinstate(v *visit, l license.License) (outcome, error) {
	_, err := v.licenses.SetSuspended(v.Context(), v.edit(), l.ID, false, v.posted("reason"))
	return done(v.licensePath(l.ID), "The license is no longer suspended."), err
}

func rotate(v *visit, l license.License) (outcome, error) {
	if !v.confirmed() {
		return outcome{}, question{
			"Replace the key of " + l.Name + "?", "The old key stops working at once. The seats stay, and you must send the customer the new key.", "Replace the key",
		}
	}
	_, err := v.licenses.Rotate(v.Context(), v.edit(), l.ID)
	return done(v.licensePath(l.ID), "The license has a new key. Show it, and send it to the customer."), err
}

// renew must have seen the current dates, or two people who answer one mail would both extend it.
func renew(v *visit, l license.License) (outcome, error) {
	faults := fault.Fields{}
	r := license.Renewal{By: ifChanged(v, "by", faults, parsePeriod).Value, Until: ifChanged(v, "until", faults, orNone(parseMoment)).Value}
	if err := faults.Err(); err != nil {
		return outcome{}, err
	}
	renewed, err := v.licenses.Renew(v.Context(), v.edit(), l.ID, r)
	if err != nil {
		return outcome{}, err
	}
	switch now := renewed.Result.License; {
	case len(now.Changes(l)) == 0:
		return done(v.licensePath(l.ID), "The license already lasts that long, and a renewal shortens nothing."), nil
	case now.Terms.ExpiresAt == nil:
		return done(v.licensePath(l.ID), "The license now has updates until %s.", when(*now.Terms.UpdatesUntil)), nil
	default:
		return done(v.licensePath(l.ID), "The license now expires at %s.", when(*now.Terms.ExpiresAt)), nil
	}
}

func useMeter(v *visit, l license.License) (outcome, error) {
	faults := fault.Fields{}
	u := license.Usage{Meter: v.posted("meter"), Amount: ifChanged(v, "amount", faults, orNone(parseNumber)).Value}
	if err := faults.Err(); err != nil {
		return outcome{}, err
	}
	used, err := v.licenses.Use(v.Context(), v.write(), l.ID, u)
	return done(v.licensePath(l.ID), "%s now stands at %d of %d.", u.Meter, used.Result.Used, used.Result.Limit), err
}

func addSeat(v *visit, l license.License) (outcome, error) {
	seat := license.Seat{Fingerprint: v.posted("fingerprint"), Domain: v.posted("domain"), Label: v.posted("label")}
	added, err := v.licenses.AddActivation(v.Context(), v.write(), l.ID, seat)
	if err == nil && added.Result.Activation.ID == "" {
		return done(v.licensePath(l.ID), "That host is free on this plan, and needs no seat."), nil
	}
	return done(v.licensePath(l.ID), "It has a seat."), err
}

func freeSeat(v *visit, l license.License) (outcome, error) {
	_, err := v.licenses.RemoveActivation(v.Context(), v.write(), l.ID, v.param("seat"))
	return done(v.licensePath(l.ID), "The seat is free."), err
}

func deleteLicense(v *visit, l license.License) (outcome, error) {
	if !v.confirmed() {
		detail := "Its key stops working at once, and its seats and meters go with it. This cannot be undone; a suspension can."
		if v.outside() {
			detail = "The site is deleted at " + capital(v.consumer.Account.Provider) + ". This cannot be undone, and a new one is billed again."
		}
		return outcome{}, question{"Delete " + l.Name + "?", detail, "Delete for good"}
	}
	_, err := v.licenses.Delete(v.Context(), v.write(), l.ID)
	return done(v.base()+"/licenses", "%s was deleted.", l.Name), err
}
