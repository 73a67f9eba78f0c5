package seller

import (
	"time"

	"keyward/internal/mail"
)

// mailResult is what has become of a mail, as a page shows it.
type mailResult struct {
	State, Tone string
	Why         string
	NextTry     *time.Time
}

// newMailResult gives the mail server's faults in detail only to an admin, because they name that server.
// The argument off is what mailOff returns.
func newMailResult(e mail.Entry, admin bool, off string) mailResult {
	r := mailResult{State: string(e.State), Tone: "grey", Why: e.Error}
	if e.ServerFault && !admin {
		r.Why = "the mail server did not take it; an admin can see why"
	}
	switch {
	case e.State == mail.Sent:
		r.Tone = "good"
	case e.State == mail.Failed:
		r.Tone = "bad"
	case off != "":
		r.Why = off
	case e.Error != "":
		r.State = "retrying"
		r.Tone = "warn"
		r.NextTry = &e.DueAt
	}
	return r
}
