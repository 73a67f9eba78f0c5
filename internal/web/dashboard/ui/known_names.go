package ui

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"keyward/internal/event"
)

// KnownNames maps ids to names.
type KnownNames map[string]string

// Of returns the name for an id, or else the id.
func (n KnownNames) Of(id string) string { return cmp.Or(n[id], id) }

// Actor fills in the names that an actor lacks, as those stored by earlier releases do.
func (n KnownNames) Actor(a event.Actor) event.Actor {
	a.TokenName = cmp.Or(a.TokenName, n[a.TokenID])
	a.ConsumerName = cmp.Or(a.ConsumerName, n[a.ConsumerID])
	return a
}

// UnnamedIn returns the ids that an actor has no name for.
func UnnamedIn(a event.Actor) []string {
	if a.TokenName != "" {
		return nil
	}
	return []string{a.TokenID, a.ConsumerID}
}

// learnNames adds the names that the visitor may know for the ids. A webhook goes by its URL. Anything else has
// the name that the audit trail last gave it, which outlasts its deletion.
func (d Dashboard) learnNames(v *Visit, known KnownNames, ids []string) error {
	var webhookIDs, otherIDs []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		switch {
		case id == "" || known[id] != "":
		case strings.HasPrefix(id, "whk_"):
			webhookIDs = append(webhookIDs, id)
		default:
			otherIDs = append(otherIDs, id)
		}
	}
	if m, forbidden := v.WebhookManager(); forbidden == nil && len(webhookIDs) > 0 {
		urls, err := d.Webhooks.URLs(v.Context(), m, webhookIDs)
		if err != nil {
			return err
		}
		maps.Copy(known, urls)
	}
	if len(otherIDs) == 0 {
		return nil
	}
	within := v.Grant.Consumer.ID
	if v.Can(Admin) {
		within = ""
	}
	names, err := d.Events.LastNames(v.Context(), within, otherIDs)
	maps.Copy(known, names)
	return err
}
