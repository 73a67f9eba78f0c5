package dashboard

import (
	"cmp"

	"keyward/internal/event"
	"keyward/internal/field/cursor"
)

// history is events for the template "history", which shows a visitor no more than they may open.
type history struct {
	listing[event.Event]
	names
	Admin bool
	// Everyone is set outside of a consumer, where each row says whose it is.
	Everyone bool
	// Detailed adds types and ids.
	Detailed bool
}

// history returns the newest events that match, within the visit's consumer if it has one.
func (d dashboard) history(v *visit, q event.Query) (history, error) {
	q.ConsumerID, q.Limit = cmp.Or(v.consumer.ID, q.ConsumerID), cmp.Or(q.Limit, perPage)
	page, err := d.Events.Search(v.Context(), q)
	if err != nil {
		return history{}, err
	}
	return d.historyOf(v, page)
}

func (d dashboard) historyOf(v *visit, page cursor.Page[event.Event]) (history, error) {
	rows, err := withNames(d, v, page, func(e event.Event) string { return e.ConsumerID })
	return history{listing: rows.listing, names: rows.names, Admin: v.can(admin), Everyone: v.consumer.ID == ""}, err
}

// Subject returns what an event happened to, with its page if it has one that the visitor may open.
func (h history) Subject(e event.Event) item {
	subject := item{Name: subjectName(e)}
	if e.ConsumerID == "" || (h.Everyone && h.Consumer(e.ConsumerID).Name == "") {
		return subject
	}
	switch base, kind := baseOf(e.ConsumerID), kindOf(e); {
	case e.Type == event.LicenseImported, e.Type == event.LicenseDeleted, e.Type == event.LicenseVanished,
		e.Type == event.PlanDeleted, e.Type == event.WebhookDeleted:
	case kind == "license", kind == "plan", kind == "webhook" && h.Admin:
		subject.Href = base + "/" + kind + "s/" + e.SubjectID
	case kind == "operation":
		subject.Href = base + "/operations?id=" + e.SubjectID
	case kind == "breaker" && h.Admin:
		subject.Href = base + "/provider"
	case h.Admin:
		subject.Href = base
	}
	return subject
}

// Story returns an event in plain words.
func (history) Story(e event.Event) story { return tell(e) }
