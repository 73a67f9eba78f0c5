package dashboard

import "keyward/internal/event"

// history is events for the template "history", which shows a visitor no more than they may open.
type history struct {
	listing[event.Event]
	Admin bool
}

// history returns the newest events that match, within the visit's consumer if it has one.
func (d dashboard) history(v *visit, q event.Query) (history, error) {
	if v.consumer.ID != "" {
		q.ConsumerID = v.consumer.ID
	}
	page, err := d.Events.Search(v.Context(), q)
	return history{byCursor(v, page), v.can(admin)}, err
}
