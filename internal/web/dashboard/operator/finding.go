package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/web/dashboard/ui"
)

// tone is the severity of a finding. It is also the name of the CSS class that colours it.
type tone string

const (
	good tone = "good"
	warn tone = "warn"
	bad  tone = "bad"
)

// maxNamed bounds the consumers that the overview names for one finding.
const maxNamed = 500

// finding is something that is wrong. If its tone is good, it is something that has recovered.
type finding struct {
	Tone tone
	// Summary is the short text on the card of the part that the finding is about.
	Summary  string
	Headline string
	Detail   string
	Affected []affected
	Links    []ui.Link
}

// affected is a consumer that a finding is about, with what went wrong for it.
type affected struct {
	ConsumerID, Name string
	// State is a few words for a badge.
	State, Cause string
	// page is the consumer's page that tells more, or on which the cause can be fixed.
	page string
}

// Href returns the address of the consumer's page.
func (a affected) Href() string { return ui.BaseOf(a.ConsumerID) + a.page }

// Named returns the consumers that the overview names.
func (f finding) Named() []affected { return f.Affected[:min(len(f.Affected), maxNamed)] }

// Unnamed returns the number of consumers that Named leaves out.
func (f finding) Unnamed() int { return len(f.Affected) - len(f.Named()) }

func (f finding) affects(consumerID string) bool {
	return slices.ContainsFunc(f.Affected, func(a affected) bool { return a.ConsumerID == consumerID })
}

// about returns f as a finding about some consumers, whose names replace the %s in its headline. It returns
// nothing if there are no consumers.
func (f finding) about(consumers []affected) []finding {
	if len(consumers) == 0 {
		return nil
	}
	slices.SortFunc(consumers, func(a, b affected) int { return cmp.Compare(a.Name, b.Name) })
	who := ui.Plural(len(consumers), "consumer")
	if len(consumers) <= 2 {
		var names []string
		for _, c := range consumers {
			names = append(names, c.Name)
		}
		who = strings.Join(names, " and ")
	}
	f.Headline = fmt.Sprintf(f.Headline, who)
	f.Affected = consumers
	return []finding{f}
}

func worstFirst(a, b finding) int {
	order := []tone{bad, warn, good}
	return cmp.Compare(slices.Index(order, a.Tone), slices.Index(order, b.Tone))
}
