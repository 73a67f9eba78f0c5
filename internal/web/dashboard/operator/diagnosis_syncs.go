package operator

import (
	"fmt"
	"slices"

	"keyward/internal/web/dashboard/ui"
)

// diagnoseSyncs reports the accounts that are over their cap, and those whose last check for drift failed.
// A failed check is left out if one of causes explains it.
func (s *signals) diagnoseSyncs(causes []finding) []finding {
	var over, unchecked []affected
	for _, e := range s.excesses {
		over = append(over, affected{
			ConsumerID: e.ConsumerID, Name: e.ConsumerName, State: "over its cap", page: "/home",
			Cause: fmt.Sprintf("its account has %s, and its cap is %s", ui.Plural(e.Licenses, "license"), ui.Count(int64(e.Cap))),
		})
	}
	for _, f := range s.syncFailures {
		if slices.ContainsFunc(causes, func(cause finding) bool { return cause.Tone != good && cause.affects(f.ConsumerID) }) {
			continue
		}
		unchecked = append(unchecked, affected{
			ConsumerID: f.ConsumerID, Name: f.ConsumerName, State: "drift unchecked", page: "/home",
			Cause: fmt.Sprintf("%s (checks have failed since %s)", f.Detail, ui.Timestamp(f.Since)),
		})
	}
	return slices.Concat(
		finding{
			Tone:     warn,
			Summary:  "Over a cap",
			Headline: "The cap of %s is exceeded",
			Detail:   "Creates are refused until licenses are deleted, or the cap is raised in the consumer's settings.",
		}.about(over),
		finding{
			Tone:     warn,
			Summary:  "Unchecked",
			Headline: "The last check for drift failed for %s",
			Detail:   "Changes made at the provider go unnoticed until a check succeeds. Keyward keeps trying.",
		}.about(unchecked))
}
