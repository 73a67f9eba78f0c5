package dashboard

import (
	"keyward/internal/event"
	"keyward/internal/observe/requestlog"
)

func (d dashboard) listRequests(v *visit) (err error) {
	q := requestlog.Query{ConsumerID: v.filter("consumer_id"), RequestID: v.filter("request_id"), Limit: perPage}
	if q.Status, err = v.number("status"); err != nil {
		return err
	}
	if q.After, err = v.after(); err != nil {
		return err
	}
	page, err := d.Requests.Search(v.Context(), q)
	if err != nil {
		return err
	}
	rows, err := withNames(d, v, page, func(e requestlog.Entry) []string { return []string{e.ConsumerID} })
	if err != nil {
		return err
	}
	return render(v, "requests", "Requests", rows)
}

func (d dashboard) listEvents(v *visit) (err error) {
	q := event.Query{
		ConsumerID: v.filter("consumer_id"), SubjectID: v.filter("subject_id"), Type: event.Type(v.filter("type")), Limit: perPage,
	}
	if q.After, err = v.after(); err != nil {
		return err
	}
	page, err := d.Events.Search(v.Context(), q)
	if err != nil {
		return err
	}
	rows, err := withNames(d, v, page, func(e event.Event) []string { return []string{e.ConsumerID, e.Actor.ConsumerID} })
	if err != nil {
		return err
	}
	return render(v, "events", "Events", rows)
}
