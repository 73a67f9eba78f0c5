package httpapi

import (
	"net/http"
	"strconv"
	"time"

	"keyward/internal/field/cursor"
	"keyward/internal/web/wire"
)

type pageMeta struct {
	Page    int `json:"page"`
	PerPage int `json:"per_page"`
	Total   int `json:"total"`
}

func (m pageMeta) offset() int { return (m.Page - 1) * m.PerPage }

type cursorMeta struct {
	NextCursor *string `json:"next_cursor"`
	PerPage    int     `json:"per_page"`
}

func newCursorMeta(next cursor.Cursor, perPage int) cursorMeta {
	if next.IsZero() {
		return cursorMeta{PerPage: perPage}
	}
	return cursorMeta{NextCursor: new(next.String()), PerPage: perPage}
}

// begin sets its headers without Header.Set, which would check their spelling
// on every answer.
func begin(w http.ResponseWriter, status int, contentType string, length int) {
	h, values := w.Header(), []string{contentType, strconv.Itoa(length)}
	h["Content-Type"], h["Content-Length"] = values[:1:1], values[1:]
	w.WriteHeader(status)
}

// send ignores a failed write: the client has gone, and nobody is left to tell.
func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	begin(w, status, contentType, len(body))
	_, _ = w.Write(body)
}

func sendJSON[T any](w http.ResponseWriter, status int, v T) error {
	body, err := wire.Encode(v)
	if err == nil {
		send(w, status, "application/json", body)
	}
	return err
}

func reply[Data any](w http.ResponseWriter, status int, data Data) error {
	return sendJSON(w, status, wire.Envelope[Data, freshnessJSON]{Data: data, Meta: staleness(w)})
}

// staleness returns nil unless part of the answer comes from the standby.
func staleness(w http.ResponseWriter) *freshnessJSON {
	if x, ok := w.(*exchange); ok && x.standby.Used() {
		return &freshnessJSON{Stale: true}
	}
	return nil
}

// standbyMeta is the meta of a list that the standby can answer.
type standbyMeta struct {
	cursorMeta
	*freshnessJSON
}

func replyList[Item, Wire, Meta any](w http.ResponseWriter, items []Item, show func(Item) Wire, meta Meta) error {
	return sendJSON(w, http.StatusOK, wire.Envelope[[]Wire, Meta]{Data: each(items, show), Meta: &meta})
}

// replyGone answers a delete.
func replyGone(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// replySecret answers a create whose result is shown this once.
func replySecret[Data any](w http.ResponseWriter, data Data) error {
	w.Header().Set("Cache-Control", "no-store")
	return reply(w, http.StatusCreated, data)
}
