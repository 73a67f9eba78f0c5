package httpapi

import (
	"net/http"

	"keyward/internal/consumer/auth"
	"keyward/internal/event"
	"keyward/internal/web/wire"
)

func (s *Server) listOwnEvents(w http.ResponseWriter, r *http.Request, c auth.Caller) error {
	return s.listEvents(w, r, queryOf(r), c.Consumer.ID)
}

func (s *Server) listAllEvents(w http.ResponseWriter, r *http.Request, _ auth.Caller) error {
	params := queryOf(r)
	return s.listEvents(w, r, params, params.text("consumer_id"))
}

func (s *Server) listEvents(w http.ResponseWriter, r *http.Request, params *query, consumerID string) error {
	q := event.Query{
		ConsumerID: consumerID,
		SubjectID:  params.text("subject_id"),
		Type:       event.Type(params.text("type")),
		After:      params.cursor(),
		Limit:      params.perPage(),
	}
	if err := params.check(); err != nil {
		return err
	}
	page, err := s.Events.Poll(r.Context(), q)
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, wire.Envelope[[]event.Event, cursorMeta]{Data: page.Items, Meta: new(newCursorMeta(page.Next, q.Limit))})
}
