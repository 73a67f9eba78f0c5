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

// writeHeader sends the status and the content headers. This runs on every answer, so the two
// headers share one slice, and skip the name check of Header.Set.
func writeHeader(w http.ResponseWriter, status int, contentType string, length int) {
	values := []string{contentType, strconv.Itoa(length)}
	h := w.Header()
	h["Content-Type"] = values[0:1:1]
	h["Content-Length"] = values[1:2:2]
	w.WriteHeader(status)
}

// send writes a whole answer. It ignores a failed write, which means that the client has gone.
func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	writeHeader(w, status, contentType, len(body))
	_, _ = w.Write(body)
}

func sendJSON[T any](w http.ResponseWriter, status int, v T) error {
	body, err := wire.Encode(v)
	if err != nil {
		return err
	}
	send(w, status, "application/json", body)
	return nil
}

func reply[Data any](w http.ResponseWriter, status int, data Data) error {
	return sendJSON(w, status, wire.Envelope[Data, freshnessJSON]{Data: data, Meta: staleness(w)})
}

// staleness returns the meta that marks an answer as stale, or nil if the answer did not use the
// Postgres standby.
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

// replyGone answers a delete with 204, or returns err if the delete failed.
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

// replySecret answers a create whose result holds a secret, which no cache may store.
func replySecret[Data any](w http.ResponseWriter, data Data) error {
	w.Header().Set("Cache-Control", "no-store")
	return reply(w, http.StatusCreated, data)
}
