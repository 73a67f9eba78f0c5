package httpapi

import (
	"net/http"
	"time"

	"keyward/internal/consumer/auth"
	"keyward/internal/observe/requestlog"
	"keyward/internal/web/wire"
)

type requestJSON struct {
	RequestID  string    `json:"request_id"`
	At         time.Time `json:"at"`
	Method     string    `json:"method"`
	Route      string    `json:"route"`
	Status     int       `json:"status"`
	DurationMS float64   `json:"duration_ms"`
	ProviderMS float64   `json:"provider_ms"`
	ConsumerID *string   `json:"consumer_id"`
	Code       *string   `json:"code"`
}

func newRequestJSON(e requestlog.Entry) requestJSON {
	return requestJSON{
		RequestID:  e.ID.String(),
		At:         e.At,
		Method:     e.Method,
		Route:      e.Route,
		Status:     e.Status,
		DurationMS: milliseconds(e.Duration),
		ProviderMS: milliseconds(e.Provider),
		ConsumerID: wire.OrNull(e.ConsumerID),
		Code:       wire.OrNull(e.Code),
	}
}

func (s *Server) listRequests(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	params := queryOf(r)
	q := requestlog.Query{
		ConsumerID: params.text("consumer_id"),
		Status:     params.number("status"),
		RequestID:  params.text("request_id"),
		After:      params.cursor(),
		Limit:      params.perPage(),
	}
	if err := params.check(); err != nil {
		return err
	}
	page, err := s.Requests.Search(r.Context(), q)
	if err != nil {
		return err
	}
	return replyList(w, page.Items, newRequestJSON, newCursorMeta(page.Next, q.Limit))
}
