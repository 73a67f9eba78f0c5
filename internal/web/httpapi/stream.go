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
	// partTimeout is how long a client may take over one part.
	partTimeout = 15 * time.Second
	// These bound the pages that are on their way out in parts.
	maxStreams, maxStreamsPerConsumer = 256, 64
)

var errTooManyStreams = fault.New(fault.RateLimited, "too many pages of over 256 KiB are being read at once; wait, or lower per_page")

// streamPage answers with a page of which only the first part has been read.
func (s *Server) streamPage(w http.ResponseWriter, r *http.Request, licenses license.Service, q license.Query, first license.Page) error {
	leave, ok := s.streams.enter(r.Context(), exchangeOf(r).entry.ConsumerID)
	if !ok {
		return errTooManyStreams
	}
	defer leave()

	return s.stream(w, r, "application/json", func(body io.Writer) error { return writeParts(body, r, licenses, q, first) })
}

// stream answers with what write writes.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, contentType string, write func(io.Writer) error) error {
	w.Header().Set("Content-Type", contentType)
	var body io.Writer = paced{w}
	finish := func() error { return nil }
	if acceptsGzip(r) {
		markGzipped(w)
		z, _ := gzip.NewWriterLevel(body, gzip.StatelessCompression) // any other level keeps a megabyte
		body, finish = z, z.Close
	}
	w.WriteHeader(http.StatusOK)
	if r.Method == http.MethodHead {
		return nil
	}
	if err := write(body); err != nil {
		// It is too late for a problem document. Breaking the connection keeps the
		// client from taking half an answer for a whole one.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
		_, exchangeOf(r).entry.Status = s.Explain(r, err)
		return nil
	}
	_ = finish()
	return nil
}

// paced drops a client that has stopped reading, so that its place comes free.
type paced struct{ http.ResponseWriter }

func (p paced) Write(part []byte) (int, error) {
	_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Now().Add(partTimeout))
	return p.ResponseWriter.Write(part)
}

// writeParts reads each part with a query of its own, so a slow client holds no
// connection to the database. A client that has gone is no error.
func writeParts(w io.Writer, r *http.Request, licenses license.Service, q license.Query, part license.Page) error {
	perPage, missing := q.Limit, q.Limit
	q.Fresh = false // the first part has fetched the list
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
	}
	meta, err := wire.Encode(newLicenseListMeta(part, perPage))
	if err == nil {
		_, _ = io.WriteString(w, `],"meta":`+string(meta[:len(meta)-len("\n")])+"}\n")
	}
	return err
}
