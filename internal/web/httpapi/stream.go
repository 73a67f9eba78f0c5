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
	// partTimeout is how long a client may take to read one part.
	partTimeout = 15 * time.Second
	// These bound how many pages are streamed at once.
	maxStreams            = 256
	maxStreamsPerConsumer = 64
)

var errTooManyStreams = fault.New(fault.RateLimited, "too many pages of over 256 KiB are being read at once; wait, or lower per_page")

// streamPage answers with a page of which only the first part has been read.
func (s *Server) streamPage(w http.ResponseWriter, r *http.Request, licenses license.Service, q license.Query, first license.Page) error {
	release, ok := s.streams.acquire(r.Context(), exchangeOf(r).entry.ConsumerID)
	if !ok {
		return errTooManyStreams
	}
	defer release()

	return s.stream(w, r, "application/json", func(body io.Writer) error { return writeParts(body, r, licenses, q, first) })
}

// stream answers with the body that write produces. If write fails before its first byte, stream
// returns the error, so that the client gets a problem document.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, contentType string, write func(io.Writer) error) error {
	body := &streamWriter{w: w, r: r, contentType: contentType}
	err := write(body)
	if body.out == nil {
		return err
	}
	if body.closed {
		return nil
	}
	if err != nil {
		// It is too late for a problem document. The client must not take half an answer for a
		// whole one, so break the connection with a deadline in the past.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
		_, status := s.Explain(r, err)
		exchangeOf(r).entry.Status = status
		return nil
	}
	if body.compressor != nil {
		_ = body.compressor.Close()
	}
	return nil
}

// streamWriter writes the body of an answer, and holds the headers back until the first write.
type streamWriter struct {
	w           http.ResponseWriter
	r           *http.Request
	contentType string
	// out is w or compressor. It is nil until the headers have been sent.
	out        io.Writer
	compressor *gzip.Writer
	// closed is set when the client has gone, or asked only for the headers.
	closed bool
}

// Write fails if the client does not read the part in time, so that a stalled client frees its slot.
func (s *streamWriter) Write(part []byte) (int, error) {
	if s.out == nil {
		s.sendHeaders()
	}
	if s.r.Method == http.MethodHead {
		s.closed = true
	}
	if s.closed {
		return 0, io.ErrClosedPipe
	}
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(partTimeout))
	n, err := s.out.Write(part)
	s.closed = err != nil
	return n, err
}

// Flush sends what has been written without waiting for more.
func (s *streamWriter) Flush() error {
	if s.compressor != nil {
		if err := s.compressor.Flush(); err != nil {
			return err
		}
	}
	return http.NewResponseController(s.w).Flush()
}

func (s *streamWriter) sendHeaders() {
	s.w.Header().Set("Content-Type", s.contentType)
	s.out = s.w
	if acceptsGzip(s.r) {
		markGzipped(s.w)
		// Any other level holds about a megabyte for as long as the client reads.
		s.compressor, _ = gzip.NewWriterLevel(s.w, gzip.StatelessCompression)
		s.out = s.compressor
	}
	s.w.WriteHeader(http.StatusOK)
}

// writeParts writes a page as JSON, one part at a time. It reads each part with a separate query, so
// that a slow client holds no database connection.
func writeParts(w io.Writer, r *http.Request, licenses license.Service, q license.Query, part license.Page) error {
	perPage := q.Limit
	remaining := q.Limit
	q.Fresh = false // Reading the first part has already refreshed the list.
	for separator := `{"data":[`; len(part.Items) > 0; separator = "," {
		count := len(part.Items)
		remaining -= count
		q.After = part.Next
		list, err := wire.Encode(each(part.Items, licenseView(licenses.Features())))
		if err != nil {
			return err
		}
		// Ask next for as many licenses as are likely to fit in a part.
		q.Limit = min(remaining, max(1, count*partBytes/len(list)))
		_, _ = io.WriteString(w, separator)
		if _, err := w.Write(list[len("[") : len(list)-len("]\n")]); err != nil {
			return err
		}
		if remaining == 0 || q.After.IsZero() {
			break
		}
		if part, err = licenses.List(r.Context(), q); err != nil {
			return err
		}
	}
	meta, err := wire.Encode(newLicenseListMeta(part, perPage))
	if err != nil {
		return err
	}
	_, _ = io.WriteString(w, `],"meta":`+string(meta[:len(meta)-len("\n")])+"}\n")
	return nil
}
