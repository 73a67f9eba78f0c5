package transfer

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// maxSamples is how many licenses a dry run shows.
const maxSamples = 5

// Totals count a file's rows.
type Totals struct {
	Plans, Licenses license.Tally
	// LeftOut counts the renewals and the sales without a key, in a list of sales.
	LeftOut int
	// Preview is empty unless the import is a dry run.
	Preview Preview
}

// Failed returns how many rows failed.
func (t Totals) Failed() int { return t.Plans.Failed + t.Licenses.Failed }

// Differing returns how many rows differ from what is stored, and were not applied.
func (t Totals) Differing() int { return t.Plans.Differs + t.Licenses.Differs }

// Preview describes the licenses that an import would store.
type Preview struct {
	// Samples are the first few.
	Samples []Sample
	// These count all of them.
	NoExpiry, NoSeatLimit, NoPlan int
}

// Sample is a license as it would be stored, in words.
type Sample struct{ Key, Name, Status, Plan, Expiry, Seats string }

func (p *Preview) add(l *license.RowPreview) {
	if l == nil {
		return
	}
	sample := Sample{Key: "…" + l.KeyEnd, Name: l.Name, Status: string(l.Status), Plan: l.Plan}
	if l.Plan == "" {
		p.NoPlan++
		sample.Plan = "none"
	}
	switch {
	case l.WaitingTerm != "":
		sample.Expiry = string(l.WaitingTerm) + " after the first activation"
	case l.ExpiresAt != nil:
		sample.Expiry = l.ExpiresAt.UTC().Format(time.DateTime) + " UTC"
	default:
		p.NoExpiry++
		sample.Expiry = "never"
	}
	if l.MaxActivations == nil {
		p.NoSeatLimit++
		sample.Seats = "unlimited"
	} else {
		sample.Seats = strconv.Itoa(*l.MaxActivations)
	}
	if len(p.Samples) < maxSamples {
		p.Samples = append(p.Samples, sample)
	}
}

// OtherOutcomes returns the counts that few imports have, such as ", 2 updated". It is empty if all are 0.
func OtherOutcomes(t license.Tally) string {
	var text strings.Builder
	add := func(n int, outcome string) {
		if n > 0 {
			fmt.Fprintf(&text, ", %d %s", n, outcome)
		}
	}
	add(t.Updated, "updated")
	add(t.Differs, "different")
	add(t.Skipped, "skipped")
	return text.String()
}

// noteOn returns what to tell the user about a row that did not fail, or "".
func noteOn(r license.Row, dryRun bool) string {
	fields := strings.Join(r.Fields, ", ")
	switch {
	case r.Outcome == license.RowDiffers:
		return "differs from what is stored in " + fields + "; --update applies it"
	case r.Outcome == license.RowUpdated && dryRun:
		return "would update " + fields
	case r.Outcome == license.RowUpdated:
		return "updated " + fields
	case r.Outcome == license.RowSkipped:
		return "skipped, because the key was " + string(r.Reason) + "; --revive imports it"
	}
	return ""
}

// whichKey names a key by its last characters, and never by more than half of them.
func whichKey(key string) string {
	characters := []rune(key)
	end := string(characters[len(characters)-min(4, len(characters)/2):])
	if end == "" {
		return ""
	}
	return fmt.Sprintf(" (key ending in %q)", end)
}

// badValues returns the values of the fields that the server refused, which its message leaves out.
func badValues(refusal *fault.Error, sent jsontext.Value) string {
	var values map[string]jsontext.Value
	if len(refusal.Fields) == 0 || json.Unmarshal(sent, &values) != nil {
		return ""
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refusal.Fields)) {
		if value := values[name]; value != nil && name != "key" {
			fmt.Fprintf(&text, "; %s is %.60s", name, []byte(value))
		}
	}
	return text.String()
}
