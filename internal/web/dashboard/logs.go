package dashboard

import (
	"net/http"

	"keyward/internal/event"
	"keyward/internal/observe/requestlog"
)

func (d dashboard) listRequests(w http.ResponseWriter, r *http.Request) (err error) {
	q := requestlog.Query{ConsumerID: filter(r, "consumer_id"), RequestID: filter(r, "request_id"), Limit: perPage}
	if q.Status, err = number(r, "status"); err != nil {
		return err
	}
	if q.After, err = after(r); err != nil {
		return err
	}
	page, err := d.Requests.Search(r.Context(), q)
	if err != nil {
		return err
	}
	rows, err := withNames(d, r, page, func(e requestlog.Entry) []string { return []string{e.ConsumerID} })
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, "requests", "Requests", rows)
}

func (d dashboard) listEvents(w http.ResponseWriter, r *http.Request) (err error) {
	q := event.Query{
		ConsumerID: filter(r, "consumer_id"), SubjectID: filter(r, "subject_id"), Type: event.Type(filter(r, "type")), Limit: perPage,
	}
	if q.After, err = after(r); err != nil {
		return err
	}
	page, err := d.Events.Search(r.Context(), q)
	if err != nil {
		return err
	}
	rows, err := withNames(d, r, page, func(e event.Event) []string { return []string{e.ConsumerID, e.Actor.ConsumerID} })
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, "events", "Events", rows)
}
