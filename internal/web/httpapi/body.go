package httpapi

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"keyward/internal/fault"
	"keyward/internal/platform/ratelimit"
	"keyward/internal/web/wire"
)

const (
	maxBody = 64 << 10
	// A body of up to smallBody bytes takes no more memory than its connection's buffer, so no
	// concurrency limit applies to it.
	smallBody = 4 << 10
	// These bound how many larger bodies are read at once. 512 bodies take at most 32 MiB, or 128 MiB
	// if they are Stripe's events.
	maxUploads          = 512
	maxUploadsPerSender = 128
)

// uploadLimits has two separate limits, so that clients without a token cannot use up the slots of
// clients with one.
type uploadLimits struct {
	authenticated concurrencyLimit
	anonymous     concurrencyLimit
}

var errTooManyUploads = fault.New(fault.RateLimited, "too many bodies of over 4 KiB are arriving at once")

func tooLarge(limit int64) error {
	return fault.New(fault.RequestTooLarge, "the body is larger than %d KiB", limit>>10)
}

// ReadBody returns a request's whole body, for the pages that are mounted in the API.
func (*Server) ReadBody(r *http.Request) ([]byte, error) { return readBody(r) }

// readBody keeps the body that it has read, so it may be called more than once for a request.
func readBody(r *http.Request) ([]byte, error) {
	x := exchangeOf(r)
	if x.body == nil && x.bodyErr == nil {
		x.body, x.bodyErr = receive(x, r, maxBody)
	}
	return x.body, x.bodyErr
}

// receive reads the body from the connection. A large body needs a slot of the upload limit.
func receive(x *exchange, r *http.Request, maxBytes int64) ([]byte, error) {
	if r.ContentLength > maxBytes {
		return nil, tooLarge(maxBytes)
	}
	start, err := readAtMost(r.Body, smallBody+1)
	if err != nil || len(start) <= smallBody {
		return start, err
	}
	limit := x.uploads.anonymous
	sender := ratelimit.Client(x.client)
	if x.entry.ConsumerID != "" {
		limit = x.uploads.authenticated
		sender = x.entry.ConsumerID
	}
	release, ok := limit.acquire(r.Context(), sender)
	if !ok {
		// net/http would wait for the rest of the refused body, so close the connection soon instead.
		x.Header().Set("Connection", "close")
		_ = http.NewResponseController(x).SetReadDeadline(time.Now().Add(time.Second))
		return nil, errTooManyUploads
	}
	defer release()
	whole, err := readAtMost(io.MultiReader(bytes.NewReader(start), r.Body), maxBytes+1)
	if int64(len(whole)) > maxBytes {
		return nil, tooLarge(maxBytes)
	}
	return whole, err
}

func readAtMost(body io.Reader, n int64) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(body, n))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fault.New(fault.MalformedRequest, "the body did not arrive in time")
	}
	if err != nil {
		return nil, fault.New(fault.MalformedRequest, "the body did not arrive whole")
	}
	return raw, nil
}

// decode reads a JSON object, whatever the Content-Type says.
func decode[T any](r *http.Request) (v T, err error) {
	raw, err := readBody(r)
	if err != nil {
		return v, err
	}
	return wire.DecodeRequest[T](raw)
}

// decodeOptional is decode for a body that may be left out.
func decodeOptional[T any](r *http.Request) (T, error) {
	v, err := decode[T](r)
	if errors.Is(err, wire.ErrNoBody) {
		return v, nil
	}
	return v, err
}

// refuseBody checks the body of a route that takes none. Some clients always send {}, so that is allowed.
func refuseBody(r *http.Request) error {
	if r.ContentLength == 0 {
		return nil
	}
	_, err := decodeOptional[struct{}](r)
	return err
}
