package operator

import (
	"fmt"
	"slices"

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
	return append(found, s.diagnoseSetbacks()...)
}

func (s *signals) diagnoseSetbacks() []finding {
	var heldUp, failing, recovered []affected
	for _, b := range s.setbacks {
		writes := ui.Plural(b.Count, "write")
		a := affected{
			ConsumerID: b.ConsumerID, Name: s.writers.Consumer(b.ConsumerID).Name, State: "writes failing", page: "/operations?status=failed",
			Cause: fmt.Sprintf("%s failed for good %s. The last: %s", writes, lately, b.Error.Detail),
		}
		switch {
		case b.Ended:
			a.State = "recovered"
			recovered = append(recovered, a)
		case b.GivenUp:
			failing = append(failing, a)
		default:
			a.State, a.page = "writes held up", "/operations?status=pending"
			a.Cause = fmt.Sprintf("Keyward is still working on %s. The newest met this: %s", writes, b.Error.Detail)
			heldUp = append(heldUp, a)
		}
	}
	return slices.Concat(
		finding{Tone: warn, Summary: "Failing", Headline: "Queued writes of %s are failing"}.about(failing),
		finding{Tone: warn, Summary: "Held up", Headline: "Writes of %s are held up"}.about(heldUp),
		finding{Tone: good, Summary: "Recovered", Headline: "Queued writes of %s succeed again"}.about(recovered))
}
