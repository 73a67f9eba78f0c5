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
	// A smallBody costs no more than its connection's own buffer, and is always read.
	smallBody = 4 << 10
	// These bound the larger bodies that are on their way in, to 32 MiB in each room.
	maxUploads, maxUploadsPerSender = 512, 128
)

// uploads has a room for the holders of tokens, which strangers cannot fill.
type uploads struct{ admitted, anonymous room }

var (
	errTooLarge       = fault.New(fault.RequestTooLarge, "the body is larger than 64 KiB")
	errTooManyUploads = fault.New(fault.RateLimited, "too many bodies of over 4 KiB are arriving at once")
)

// ReadBody returns a request's whole body, for the pages that are mounted in the API.
func (*Server) ReadBody(r *http.Request) ([]byte, error) { return readBody(r) }

// readBody may be called again.
func readBody(r *http.Request) ([]byte, error) {
	x := exchangeOf(r)
	if x.body == nil && x.bodyErr == nil {
		x.body, x.bodyErr = receive(x, r)
	}
	return x.body, x.bodyErr
}

func receive(x *exchange, r *http.Request) ([]byte, error) {
	if r.ContentLength > maxBody {
		return nil, errTooLarge
	}
	start, err := readAtMost(r.Body, smallBody+1)
	if err != nil || len(start) <= smallBody {
		return start, err
	}
	room, sender := x.uploads.anonymous, ratelimit.Client(x.client)
	if x.entry.ConsumerID != "" {
		room, sender = x.uploads.admitted, x.entry.ConsumerID
	}
	leave, ok := room.enter(r.Context(), sender)
	if !ok {
		// Left to itself, net/http would wait for the rest of the body.
		x.Header().Set("Connection", "close")
		_ = http.NewResponseController(x).SetReadDeadline(time.Now().Add(time.Second))
		return nil, errTooManyUploads
	}
	defer leave()
	whole, err := readAtMost(io.MultiReader(bytes.NewReader(start), r.Body), maxBody+1)
	if len(whole) > maxBody {
		return nil, errTooLarge
	}
	return whole, err
}

func readAtMost(body io.Reader, n int64) ([]byte, error) {
	switch raw, err := io.ReadAll(io.LimitReader(body, n)); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fault.New(fault.MalformedRequest, "the body did not arrive in time")
	case err != nil:
		return nil, fault.New(fault.MalformedRequest, "the body did not arrive whole")
	default:
		return raw, nil
	}
}

// decode reads a JSON object, whatever the Content-Type says.
func decode[T any](r *http.Request) (v T, err error) {
	raw, err := readBody(r)
	if err != nil {
		return v, err
	}
	return wire.Decode[T](raw, wire.Strict)
}
