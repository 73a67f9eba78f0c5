package operator

import (
	"cmp"
	"strings"
	"time"

	"github.com/google/uuid"

	"keyward/internal/fault"
	"keyward/internal/web/dashboard/ui"
)

// maxSearchLength is the length of the longest name or domain.
const maxSearchLength = 255

// linkFilters are the filters that have no field and are set only by links, each with its label.
var linkFilters = []struct{ name, label string }{
	{name: "id", label: "operation"}, {name: "request_id", label: "request"}, {name: "consumer_id", label: "consumer"}, {name: "subject_id", label: "subject"},
}

// logFilters are the fields of a log's search form, besides its box.
var logFilters = []string{"status", "type", "from", "to", "consumer_id", "subject_id"}

// logSearch is the form above a log, for the templates "log-search" and "narrowed".
type logSearch struct {
	// Action is the log's address.
	Action string
	// Text is what is in the box.
	Text     string
	Narrowed []ui.Control
}

func (d Dashboard) logSearch(v *ui.Visit, log string) logSearch {
	s := logSearch{Action: logsBase(v) + "/" + log, Text: d.SearchText(v)}
	for _, n := range linkFilters {
		if value := v.Filter(n.name); value != "" {
			s.Narrowed = append(s.Narrowed, ui.Control{Name: n.name, Label: n.label, Value: value})
		}
	}
	return s
}

// id returns the text if it is an id with one of the prefixes.
func (s logSearch) id(prefixes ...string) string {
	for _, prefix := range prefixes {
		if id := strings.ToLower(s.Text); strings.HasPrefix(id, prefix) && !strings.ContainsAny(id, " .@") {
			return id
		}
	}
	return ""
}

// requestID returns the text if it is the id of a request.
func (s logSearch) requestID() string {
	if id, err := uuid.Parse(s.Text); err == nil {
		return id.String()
	}
	return ""
}

// logsBase returns the path that the logs start with: the consumer's path, or /admin for the whole service.
func logsBase(v *ui.Visit) string {
	if v.Consumer.ID == "" {
		return "/admin"
	}
	return v.Base()
}

// consumerFilter returns the consumer that a log is limited to. On a consumer's own pages, no filter can
// select another consumer.
func consumerFilter(v *ui.Visit, s logSearch) string {
	return cmp.Or(v.Consumer.ID, s.id("con_"), v.Filter("consumer_id"))
}

// dateFilter reads a date from the URL's query. A missing date is the zero time.
func dateFilter(v *ui.Visit, name string, faults fault.Fields) time.Time {
	day, err := time.Parse(time.DateOnly, v.Filter(name))
	faults.AddIf(err != nil && v.Filter(name) != "", name, "must be a date, such as 2030-01-31")
	return day
}

// Box returns a control with the search's text in it.
func (s logSearch) Box(c ui.Control) ui.Control {
	c.Value = s.Text
	return c
}
