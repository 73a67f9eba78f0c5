package operator

import (
	"fmt"

	"keyward/internal/web/dashboard/ui"
)

// diagnoseMail makes one finding of all consumers' troubles, because they share one mail server.
func (s *signals) diagnoseMail() []finding {
	if len(s.mailTroubles) == 0 {
		return nil
	}
	worst := s.mailTroubles[0]
	f := finding{Tone: warn}
	page := "/mail?show=failures"
	switch {
	case !s.hasMailServer:
		page = "/mail"
		f.Summary = "No server"
		f.Headline = "No mail is sent"
		f.Detail = worst.ConsumerName + " has a sender for its mail, but SMTP_URL is not set. Its customers get no keys and no reminders."
	case worst.Retrying > 0:
		f.Tone = bad
		f.Summary = "Failing"
		f.Headline = "Mail is failing"
		f.Detail = fmt.Sprintf("%s has %s waiting for another try. The latest failure: %s", worst.ConsumerName, ui.Plural(worst.Retrying, "mail"), worst.Error)
	default:
		f.Summary = "Some given up"
		f.Headline = "Some mail was given up"
		f.Detail = fmt.Sprintf("%s had %s given up in the last hour. The latest failure: %s", worst.ConsumerName, ui.Plural(worst.Failed, "mail"), worst.Error)
	}
	for _, t := range s.mailTroubles {
		f.Links = append(f.Links, ui.Link{Name: "The mail of " + t.ConsumerName, Href: ui.BaseOf(t.ConsumerID) + page})
	}
	return []finding{f}
}
