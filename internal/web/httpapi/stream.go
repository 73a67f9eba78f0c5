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

// stream answers with what write writes. An error that comes before its first byte is returned.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, contentType string, write func(io.Writer) error) error {
	body := &streamed{w: w, r: r, contentType: contentType}
	err := write(body)
	switch {
	case body.to == nil:
		return err
	case body.gone:
	case err != nil:
		// It is too late for a problem document. Breaking the connection keeps the
		// client from taking half an answer for a whole one.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
		_, exchangeOf(r).entry.Status = s.Explain(r, err)
	case body.zipper != nil:
		_ = body.zipper.Close()
	}
	return nil
}

// streamed is the body of an answer that begins with its first byte.
type streamed struct {
	w           http.ResponseWriter
	r           *http.Request
	contentType string
	to          io.Writer
	zipper      *gzip.Writer
	gone        bool
}

// Write drops a client that has stopped reading, so that its place comes free.
func (s *streamed) Write(part []byte) (int, error) {
	if s.to == nil {
		s.w.Header().Set("Content-Type", s.contentType)
		if s.to = s.w; acceptsGzip(s.r) {
			markGzipped(s.w)
			s.zipper, _ = gzip.NewWriterLevel(s.w, gzip.StatelessCompression) // any other level keeps a megabyte
			s.to = s.zipper
		}
		s.w.WriteHeader(http.StatusOK)
	}
	if s.gone = s.gone || s.r.Method == http.MethodHead; s.gone {
		return 0, io.ErrClosedPipe
	}
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(partTimeout))
	n, err := s.to.Write(part)
	s.gone = err != nil
	return n, err
}

// writeParts reads each part with a query of its own, so a slow client holds no
// connection to the database.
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
		if _, err := w.Write(list[len("[") : len(list)-len("]\n")]); err != nil {
			return err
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
