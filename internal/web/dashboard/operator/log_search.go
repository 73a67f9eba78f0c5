package operator

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"keyward/internal/fault"
	"keyward/internal/web/dashboard/ui"
)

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
	// Widened is set if the filters were cleared, because they hid what the text names.
	Widened bool
}

func (d Dashboard) logSearch(v *ui.Visit, log string) logSearch {
	s := logSearch{Action: logsBase(v) + "/" + log, Text: d.SearchText(v), Widened: v.Filter(widened) != ""}
	for _, n := range linkFilters {
		if value := v.Filter(n.name); value != "" {
			s.Narrowed = append(s.Narrowed, ui.Control{Name: n.name, Label: n.label, Value: value})
		}
	}
	return s
}

var (
	// word takes in dots and @, so that no part of a domain or an address passes for an id.
	word            = regexp.MustCompile(`[\w@-]+(?:\.[\w@-]+)*`)
	requestIDInText = regexp.MustCompile(`\b[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}\b`)
)

// id returns the first id in the text that has one of the prefixes.
func (s logSearch) id(prefixes ...string) string {
	for _, id := range word.FindAllString(strings.ToLower(s.Text), -1) {
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(id, prefix) }
		if slices.ContainsFunc(prefixes, hasPrefix) && !strings.ContainsAny(id, ".@") {
			return id
		}
	}
	return ""
}

// requestID returns what in the text may be the id of a request.
func (s logSearch) requestID() string {
	if id, err := uuid.Parse(requestIDInText.FindString(strings.ToLower(s.Text))); err == nil {
		return id.String()
	}
	return ""
}

// widened is the parameter that marks a search whose filters were cleared.
const widened = "widened"

// widen returns the address of the same search without its filters, or "" if it has none. It is for an exact
// id that found nothing: the filters were then most likely left over from an earlier search.
func (s logSearch) widen(v *ui.Visit) string {
	query := v.URL.Query()
	if query.Has("cursor") || !slices.ContainsFunc(logFilters, func(name string) bool { return v.Filter(name) != "" }) {
		return ""
	}
	for _, name := range logFilters {
		query.Del(name)
	}
	query.Set(widened, "yes")
	return s.Action + "?" + query.Encode()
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
