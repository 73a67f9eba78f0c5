package dashboard

import (
	"fmt"

	"keyward/internal/provider/operation"
)

// judgeWrites tells of the writes that no request waits for, so that no error count has them.
func (s *signs) judgeWrites() (found []finding) {
	for _, b := range s.backlog {
		if b.State == operation.NeedsReview {
			headline := "An operation needs review"
			if b.Count > 1 {
				headline = several(b.Count, "operation") + " need review"
			}
			found = append(found, finding{
				warn, "Need review", headline, "Keyward cannot find out whether the provider made the write. Its domain stays blocked until an admin settles it.",
				[]item{{Name: "Settle", Href: "/admin/operations?status=needs_review"}},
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
	who, writes := s.writers.Consumer(b.ConsumerID).Name, several(b.Count, "write")
	see := func(status string) []item {
		return []item{{Name: "See the operations", Href: baseOf(b.ConsumerID) + "/operations?status=" + status}}
	}
	failed := fmt.Sprintf("%s failed for good %s. The last: %s.", writes, lately, b.Error.Detail)
	switch {
	case b.Ended:
		return finding{good, "Recovered", "Queued writes of " + who + " succeed again", failed, see("failed")}
	case b.GivenUp:
		return finding{warn, "Failing", "Queued writes of " + who + " are failing", failed, see("failed")}
	}
	return finding{warn, "Held up", "Writes of " + who + " are held up", fmt.Sprintf("Keyward is still working on %s. The newest met this: %s.", writes, b.Error.Detail), see("pending")}
}
