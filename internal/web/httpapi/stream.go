package httpapi

import (
	"io"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzip"

	"keyward/internal/fault"
	"keyward/internal/license"
	"keyward/internal/web/wire"
)

const (
	// partBytes is about how much of a page is in memory at a time.
	partBytes = 256 << 10
	// These bound the pages that are on their way out in parts.
	maxStreams, maxStreamsPerConsumer = 128, 64
)

var errTooManyStreams = fault.New(fault.RateLimited, "too many pages of over 256 KiB are being read at once; wait, or lower per_page")

// streamPage answers with a page of which only the first part has been read.
func (s *Server) streamPage(w http.ResponseWriter, r *http.Request, licenses license.Service, q license.Query, first license.Page) error {
	entry := &exchangeOf(r).entry
	leave, ok := s.streams.enter(r.Context(), entry.ConsumerID)
	if !ok {
		return errTooManyStreams
	}
	defer leave()

	w.Header().Set("Content-Type", "application/json")
	var body io.Writer = w
	if acceptsGzip(r) {
		markGzipped(w)
		z, _ := gzip.NewWriterLevel(w, gzip.StatelessCompression) // any other level keeps a megabyte
		defer z.Close()
		body = z
	}
	w.WriteHeader(http.StatusOK)
	if r.Method == http.MethodHead {
		return nil
	}
	if err := writeParts(body, r, licenses, q, first); err != nil {
		// It is too late for a problem document. Breaking the connection keeps the
		// client from taking half a page for a whole one.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
		_, entry.Status = s.Explain(r, err)
	}
	return nil
}

// writeParts reads each part with a query of its own, so a slow client holds no
// connection to the database. A client that has gone is no error.
func writeParts(w io.Writer, r *http.Request, licenses license.Service, q license.Query, part license.Page) error {
	perPage, missing := q.Limit, q.Limit
	for before := `{"data":[`; len(part.Items) > 0; before = "," {
		count := len(part.Items)
		missing, q.After = missing-count, part.Next
		list, err := wire.Encode(each(part.Items, newLicenseJSON))
		if err != nil {
			return err
		}
		q.Limit = min(missing, max(1, count*partBytes/len(list))) // as many as are likely to fit
		_, _ = io.WriteString(w, before)
		if _, gone := w.Write(list[len("[") : len(list)-len("]\n")]); gone != nil {
			return nil //nolint:nilerr // nobody is left to tell
		}
		if missing == 0 || q.After.IsZero() {
			break
		}
		if part, err = licenses.List(r.Context(), q); err != nil {
			return err
		}
		q.After = part.Next
	}
	meta, err := wire.Encode(standbyMeta{newCursorMeta(q.After, perPage), newFreshnessJSON(part.Source)})
	if err == nil {
		_, _ = io.WriteString(w, `],"meta":`+string(meta[:len(meta)-len("\n")])+"}\n")
	}
	return err
}
