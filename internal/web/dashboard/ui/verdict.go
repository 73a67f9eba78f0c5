package ui

import (
	"fmt"
	"strings"

	"keyward/internal/license"
)

// ExplainVerdict explains a verdict in plain words, to a customer or to whoever answers the customer's mail.
func ExplainVerdict(a license.Answer) string {
	t := a.Terms
	q := a.Question
	switch a.Verdict {
	case license.VerdictValid:
		if t.InGrace {
			return fmt.Sprintf("The license is valid, but only by its grace, which ends at %s.", Timestamp(*t.GraceUntil()))
		}
		return "The license is valid."
	case license.VerdictNotFound:
		return "No license has this key."
	case license.VerdictProductMismatch:
		if t.Follows().Product == "" {
			return fmt.Sprintf("The license is for no named product, so it is not for %s.", q.Product)
		}
		return fmt.Sprintf("The license is for the product %s, and not for %s.", t.Follows().Product, q.Product)
	case license.VerdictSuspended:
		return "The license is suspended. It is not valid anywhere until the vendor reinstates it."
	case license.VerdictExpired:
		return fmt.Sprintf("The license expired at %s. It is valid again once it is renewed.", Timestamp(*t.ExpiresAt))
	case license.VerdictDomainMismatch:
		covered := fmt.Sprintf("The license is only for %s, with any subdomains", strings.Join(a.Domains, ", "))
		if q.Domain == "" {
			return covered + ", and no domain was given."
		}
		return covered + ", and " + q.Domain + " is not among them."
	case license.VerdictNotActivated:
		return whyNoSeat(a)
	default:
		return "The license does not cover this: " + words(string(a.Verdict)) + "."
	}
}

func whyNoSeat(a license.Answer) string {
	if a.Terms.Unstarted != nil {
		return "The license has not started. It is valid from its first activation."
	}
	holder := "machine"
	asked := a.Question.Fingerprint
	by := "fingerprint"
	if a.Terms.Follows().SeatBy == license.ByDomain {
		holder = "site"
		asked = a.Question.Domain
		by = "domain"
	}
	why := "This " + holder + " has no seat."
	switch {
	case asked == "":
		why = "Each " + holder + " needs a seat, and no " + by + " was given."
	case a.SeenAt != nil:
		why = "The seat of this " + holder + " has lapsed, because it sent no heartbeat after " + Timestamp(*a.SeenAt) + "."
	}
	limit := *a.Terms.SeatLimit()
	if a.SeatsUsed >= limit {
		return fmt.Sprintf("%s None is free: %d of %d in use. One must be freed before it can activate.", why, a.SeatsUsed, limit)
	}
	return fmt.Sprintf("%s It has to activate; %d of %d in use.", why, a.SeatsUsed, limit)
}
