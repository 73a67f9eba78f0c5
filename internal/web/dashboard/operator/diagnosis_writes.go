package operator

import (
	"fmt"

	"keyward/internal/provider/operation"
	"keyward/internal/web/dashboard/ui"
)

// judgeWrites tells of the writes that no request waits for, so that no error count has them.
func (s *signs) judgeWrites() (found []finding) {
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
				Detail:   "Keyward cannot find out whether the provider made the write. Its domain stays blocked until an admin settles it.",
				Links:    []ui.Link{{Name: "Settle", Href: "/admin/operations?status=needs_review"}},
			})
		}
	}
	// So that those which have ended crowd out none that last.
	for _, ended := range []bool{false, true} {
		for _, b := range s.setbacks {
			if b.Ended == ended && len(found) <= maxNamed {
				found = append(found, s.judgeSetback(b))
			}
		}
	}
	return found
}

func (s *signs) judgeSetback(b operation.Setback) finding {
	who, writes := s.writers.Consumer(b.ConsumerID).Name, ui.Plural(b.Count, "write")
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
