package dashboard

import (
	"cmp"
	"strings"

	"keyward/internal/event"
	"keyward/internal/fault"
	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/observe/requestlog"
)

type requestsPage struct {
	logSearch
	named[requestlog.Entry]
	// ClientsOnly is set while the dashboard's own requests are left out.
	ClientsOnly bool
	// Operations has the id of each one that a request started, by the request's id.
	Operations map[string]string
}

func (d dashboard) listRequests(v *visit) error {
	p := requestsPage{logSearch: d.logSearch(v, "requests")}
	page, err := d.findRequests(v, &p)
	if err = d.tolerate(v, err); err != nil {
		return err
	}
	if p.named, err = withNames(d, v, page, func(e requestlog.Entry) string { return e.ConsumerID }); err != nil {
		return err
	}
	var ids []string
	for _, e := range page.Items {
		ids = append(ids, e.ID.String())
	}
	if p.Operations, err = d.Journal.OfRequests(v.Context(), ids); err != nil {
		return err
	}
	return render(v, "requests", "Requests", p)
}

func (d dashboard) findRequests(v *visit, p *requestsPage) (none cursor.Page[requestlog.Entry], err error) {
	q := requestlog.Query{ConsumerID: v.whose(p.logSearch), RequestID: cmp.Or(p.requestID(), v.filter("request_id"))}
	if p.Text != "" && p.requestID() == "" && p.id("con_") == "" {
		c, err := d.Consumers.Named(v.Context(), p.Text)
		if fault.Is(err, fault.NotFound) {
			err = fault.Invalid("q", "must be the X-Request-Id of an answer, or a consumer's id or whole name")
		}
		if q.ConsumerID = c.ID; err != nil {
			return none, err
		}
	}
	if q.Status, err = v.number("status"); err != nil {
		return none, err
	}
	p.ClientsOnly = q == requestlog.Query{} && v.filter("all") == ""
	q.ClientsOnly, q.Limit = p.ClientsOnly, perPage
	if q.After, err = v.after(); err != nil {
		return none, err
	}
	return d.Requests.Search(v.Context(), q)
}

type eventsPage struct {
	logSearch
	History history
	// Sifted is set if the search stopped before the page was full, after so many events.
	Sifted int
}

func (d dashboard) listEvents(v *visit) error {
	p := eventsPage{logSearch: d.logSearch(v, "events")}
	page, err := d.findEvents(v, p.logSearch)
	if err = d.tolerate(v, err); err != nil {
		return err
	}
	if p.History, err = d.historyOf(v, page); err != nil {
		return err
	}
	if p.History.Detailed = true; !page.Next.IsZero() && len(page.Items) < perPage {
		p.Sifted = event.MaxSifted
	}
	if v.consumer.ID != "" {
		return render(v, "events", "History", p)
	}
	return render(v, "events", "Events", p)
}

func (d dashboard) findEvents(v *visit, s logSearch) (page cursor.Page[event.Event], err error) {
	subject := s.id("lic_", "op_", "pln_", "tok_", "whk_")
	q := event.Query{ConsumerID: v.whose(s), SubjectID: cmp.Or(subject, v.filter("subject_id")), Type: event.Type(v.filter("type")), Limit: perPage}
	if id := s.id("evt_"); id != "" {
		e, err := d.Events.Get(v.Context(), id)
		if err == nil && (q.ConsumerID == "" || q.ConsumerID == e.ConsumerID) {
			page.Items = []event.Event{e}
		} else if fault.Is(err, fault.NotFound) {
			err = nil
		}
		return page, err
	}
	faults := fault.Fields{}
	sieve := event.Sieve{From: v.day("from", faults), Until: v.day("to", faults)}
	if !sieve.Until.IsZero() {
		faults.AddIf(sieve.Until.Before(sieve.From), "to", "must not be before the first day")
		sieve.Until = sieve.Until.AddDate(0, 0, 1)
	}
	switch {
	case subject != "", s.id("con_") == q.ConsumerID && q.ConsumerID != "":
	case strings.Contains(s.Text, "://"), strings.HasPrefix(strings.ToLower(s.Text), "www."):
		sieve.Text = license.Claim(s.Text)
	default:
		sieve.Text = s.Text
	}
	if q.After, err = v.after(); err != nil || faults.Err() != nil {
		return page, cmp.Or(err, faults.Err())
	}
	return d.Events.Sift(v.Context(), q, sieve)
}
