package seller

import (
	"slices"
	"time"

	"keyward/internal/event"
	"keyward/internal/provider/drift"
	"keyward/internal/web/dashboard/ui"
)

// driftCard holds the latest changes that were made at the provider and not through Keyward, and how far the
// list can be trusted.
type driftCard struct {
	drift.Watch
	// Every is the time between two checks, or 0 if they are switched off.
	Every   time.Duration
	Changes ui.History
}

func (d Dashboard) drift(v *ui.Visit) (driftCard, error) {
	watch, err := d.Reports.Watch(v.Context(), v.Consumer.Account.ID)
	if err != nil {
		return driftCard{}, err
	}
	// A consumer that joins a watched account is told nothing from before it existed.
	if watch.Since != nil && watch.Since.Before(v.Consumer.CreatedAt) {
		watch.Since = &v.Consumer.CreatedAt
	}
	card := driftCard{Watch: watch, Every: d.Reports.Every()}
	var rows []event.Event
	for _, kind := range []event.Type{event.LicenseAppeared, event.LicenseChanged, event.LicenseVanished} {
		card.Changes, err = d.ReadHistory(v, event.Query{Type: kind, Limit: homeRows})
		if err != nil {
			return card, err
		}
		rows = append(rows, card.Changes.Rows...)
	}
	slices.SortStableFunc(rows, func(a, b event.Event) int { return b.CreatedAt.Compare(a.CreatedAt) })
	card.Changes.Rows = rows[:min(len(rows), homeRows)]
	card.Changes.Next = ""
	return card, nil
}
