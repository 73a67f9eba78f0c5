package ui

import (
	"cmp"

	"keyward/internal/event"
	"keyward/internal/field/cursor"
)

// History is the data of the template "history". It links only to pages that the visitor may open.
type History struct {
	NamedListing[event.Event]
	Admin bool
	// Everyone is set for the events of all consumers, where each row names its consumer.
	Everyone bool
	// Detailed adds types and ids.
	Detailed bool
}

// ReadHistory returns the newest events that match, within the visit's consumer if it has one.
func (d Dashboard) ReadHistory(v *Visit, q event.Query) (History, error) {
	q.ConsumerID = cmp.Or(v.Consumer.ID, q.ConsumerID)
	q.Limit = cmp.Or(q.Limit, PerPage)
	page, err := d.Events.Search(v.Context(), q)
	if err != nil {
		return History{}, err
	}
	return d.HistoryOf(v, page)
}

// HistoryOf returns a page of events as a History.
func (d Dashboard) HistoryOf(v *Visit, page cursor.Page[event.Event]) (History, error) {
	rows, err := WithNames(d, v, page, func(e event.Event) string { return e.ConsumerID }, unnamedInEvent)
	return History{NamedListing: rows, Admin: v.Can(Admin), Everyone: v.Consumer.ID == ""}, err
}

// Subject returns what an event happened to, with its page if it has one that the visitor may open.
func (h History) Subject(e event.Event) Link {
	subject := Link{Name: subjectName(e, h.Known)}
	if e.ConsumerID == "" || (h.Everyone && h.Consumer(e.ConsumerID).Name == "") {
		return subject
	}
	base := BaseOf(e.ConsumerID)
	kind := kindOf(e)
	switch {
	case e.Type == event.LicenseImported, e.Type == event.LicenseDeleted, e.Type == event.LicenseVanished,
		e.Type == event.PlanDeleted, e.Type == event.WebhookDeleted:
	case kind == "license", kind == "plan", kind == "webhook" && h.Admin:
		subject.Href = base + "/" + kind + "s/" + e.SubjectID
	case kind == "stripe":
		subject.Href = base + "/stripe"
	case kind == "payment":
		subject.Href = base + "/licenses/" + e.SubjectID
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
func (History) Story(e event.Event) Story { return describe(e) }
