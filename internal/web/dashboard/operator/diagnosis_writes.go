package operator

import (
	"fmt"

	"keyward/internal/provider/operation"
	"keyward/internal/web/dashboard/ui"
)

// diagnoseWrites reports queued and unresolved writes. No request waits for them, so their failures are
// missing from the counts of failed requests.
func (s *signals) diagnoseWrites() (found []finding) {
	for _, b := range s.backlog {
		if b.State == operation.NeedsReview {
			headline := "An operation needs review"
			if b.Count > 1 {
				headline = ui.Plural(b.Count, "operation") + " need review"
			}
			found = append(found, finding{
				Tone:     warn,
				Summary:  "Need review",
				Headline: headline,
				Detail:   "Keyward cannot find out whether the provider made the write. It cannot be sent again until an admin settles it.",
				Links:    []ui.Link{{Name: "Settle", Href: "/admin/operations?status=needs_review"}},
			})
		}
	}
	// The number of findings is limited, so report the ongoing setbacks before those that have ended.
	for _, ended := range []bool{false, true} {
		for _, b := range s.setbacks {
			if b.Ended == ended && len(found) <= maxNamed {
				found = append(found, s.diagnoseSetback(b))
			}
		}
	}
	return found
}

func (s *signals) diagnoseSetback(b operation.Setback) finding {
	who := s.writers.Consumer(b.ConsumerID).Name
	writes := ui.Plural(b.Count, "write")
	see := func(status string) []ui.Link {
		return []ui.Link{{Name: "See the operations", Href: ui.BaseOf(b.ConsumerID) + "/operations?status=" + status}}
	}
	failed := fmt.Sprintf("%s failed for good %s. The last: %s.", writes, lately, b.Error.Detail)
	switch {
	case b.Ended:
		return finding{
			Tone:     good,
			Summary:  "Recovered",
			Headline: "Queued writes of " + who + " succeed again",
			Detail:   failed,
			Links:    see("failed"),
		}
	case b.GivenUp:
		return finding{
			Tone:     warn,
			Summary:  "Failing",
			Headline: "Queued writes of " + who + " are failing",
			Detail:   failed,
			Links:    see("failed"),
		}
	}
	return finding{
		Tone:     warn,
		Summary:  "Held up",
		Headline: "Writes of " + who + " are held up",
		Detail:   fmt.Sprintf("Keyward is still working on %s. The newest met this: %s.", writes, b.Error.Detail),
		Links:    see("pending"),
	}
}
