package operator

import (
	"fmt"
	"slices"

	"keyward/internal/web/dashboard/ui"
)

// diagnoseMail makes one finding for each kind of trouble, because all consumers share one mail server.
func (s *signals) diagnoseMail() []finding {
	var unsent, failing, givenUp []affected
	for _, t := range s.mailTroubles {
		a := affected{ConsumerID: t.ConsumerID, Name: t.ConsumerName, page: "/mail?show=failures"}
		switch {
		case !s.hasMailServer:
			a.State, a.Cause, a.page = "no mail server", "it has a sender for its mail, but SMTP_URL is not set", "/mail"
			unsent = append(unsent, a)
		case t.Retrying > 0:
			a.State = "mail failing"
			a.Cause = fmt.Sprintf("it has %s waiting for another try. The latest failure: %s", ui.Plural(t.Retrying, "mail"), t.Error)
			failing = append(failing, a)
		default:
			a.State = "mail given up"
			a.Cause = fmt.Sprintf("it had %s given up in the last hour. The latest failure: %s", ui.Plural(t.Failed, "mail"), t.Error)
			givenUp = append(givenUp, a)
		}
	}
	return slices.Concat(
		finding{Tone: warn, Summary: "No server", Headline: "No mail is sent for %s", Detail: "Customers get no keys and no reminders."}.about(unsent),
		finding{Tone: bad, Summary: "Failing", Headline: "Mail is failing for %s", Detail: "Keyward keeps trying."}.about(failing),
		finding{Tone: warn, Summary: "Some given up", Headline: "Some mail was given up for %s", Detail: "It is not tried again."}.about(givenUp))
}
