package portal

import (
	"keyward/internal/license"
	"keyward/internal/web/dashboard/ui"
)

type licensePage struct {
	license.KeyMatch
	Path        string
	Seats       ui.Listing[license.Activation]
	Outstanding license.Outstanding
	// Ready is the installation whose certificate can be downloaded, if one was asked for.
	Ready *ui.Installation
}

func (p Portal) showLicense(v *ui.Visit, own license.SelfService) error {
	page := licensePage{KeyMatch: own.KeyMatch, Path: licensePath(v, own.ID)}
	after, err := v.Cursor()
	if err != nil {
		return err
	}
	seats, err := own.Seats(v.Context(), after, ui.PerPage)
	if err != nil {
		return err
	}
	page.Seats = ui.ByCursor(v, seats)
	if page.Outstanding, err = own.Outstanding(v.Context()); err != nil {
		return err
	}
	if v.Vendor, err = p.Licensees.Vendor(v.Context(), v.Param("consumer")); err != nil {
		return err
	}
	if asked, ok := v.LinkedInstallation(); ok {
		answer, err := own.Check(v.Context(), seatOf(asked))
		if err != nil {
			return err
		}
		if answer.Verdict == license.VerdictValid {
			page.Ready = &asked
		}
	}
	return ui.Render(v, templates, "portal", "Your license", page)
}

func seatOf(i ui.Installation) license.Seat {
	return license.Seat{Fingerprint: i.Fingerprint, Domain: i.Domain}
}

// seatName tells a seat from the license's others. It shows only the ends of a fingerprint, with all of which
// another machine could pass for this one.
func seatName(s license.Seat) string {
	which := s.Fingerprint
	if runes := []rune(which); !s.IsSite() && len(runes) > 2 {
		end := min(4, len(runes)/3)
		which = string(runes[:end]) + "…" + string(runes[len(runes)-end:])
	}
	switch {
	case s.Label != "":
		return s.Label + " (" + which + ")"
	case s.IsSite():
		return which
	case s.Domain != "":
		return s.Domain + " (" + which + ")"
	}
	return "Machine " + which
}

func (p Portal) freeSeat(v *ui.Visit, own license.SelfService) error {
	if err := own.Free(v.Context(), v.Posted("seat")); err != nil {
		return err
	}
	return p.Conclude(v, ui.Done(licensePath(v, own.ID), "The seat of %s is free. Another machine can take it now.", v.Posted("name")))
}

// prepareCertificate takes a seat if the installation needs one. A download would leave the old page on the
// screen, so it leads to a new page, which shows the seat and offers the file.
func (p Portal) prepareCertificate(v *ui.Visit, own license.SelfService) error {
	seat := seatOf(v.PostedInstallation())
	seat.Label = v.Posted("label")
	answer, err := own.Admit(v.Context(), seat)
	if err == nil {
		err = ui.RequireValid(answer)
	}
	if err != nil {
		p.ShowError(v, err)
		return p.showLicense(v, own)
	}
	ready, err := v.LinkAbout(licensePath(v, own.ID), v.PostedInstallation())
	if err != nil {
		return err
	}
	return v.Redirect(ready)
}

func (p Portal) downloadCertificate(v *ui.Visit, own license.SelfService) error {
	answer, err := own.Check(v.Context(), seatOf(v.PostedInstallation()))
	if err == nil {
		err = p.SendCertificate(v, answer)
	}
	if err == nil {
		return nil
	}
	p.ShowError(v, err)
	return p.showLicense(v, own)
}
