package keygen

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"keyward/internal/provider"
)

const (
	mediaType = "application/vnd.api+json"
	// apiVersion is pinned, or else the account's own version would decide the format of the answers.
	apiVersion = "1.8"
)

// lenient accepts invalid UTF-8. Otherwise one badly encoded name would make the whole account's
// list unreadable.
var lenient = jsontext.AllowInvalidUTF8(true)

// request is one call to Keygen.
type request struct {
	method string
	// path is below the account's URL, and is already escaped.
	path  string
	query url.Values
	body  *writeDocument
	pace  pace
}

// send makes a request through the guard, within the account's rate limit, and passes a successful
// response to read.
func (d *driver) send(ctx context.Context, r request, read func(status int, body io.Reader) error) error {
	out := provider.Request{
		Method: r.method,
		URL:    d.base + r.path,
		Header: http.Header{
			"Authorization": {"Bearer " + d.token}, "Accept": {mediaType}, "Keygen-Version": {apiVersion}, "User-Agent": {"keyward"},
		},
		// A create names its license's id, and a change sends values.
		Repeatable: true,
		Patience:   r.pace.patience(),
		OnHeader:   d.allowance.note,
		Read: func(status int, body io.Reader) error {
			if status < http.StatusBadRequest {
				return read(status, body)
			}
			return d.refusal(r, status, body)
		},
	}
	if r.query != nil {
		out.URL += "?" + r.query.Encode()
	}
	if r.body != nil {
		body, err := json.Marshal(r.body)
		if err != nil {
			return err
		}
		out.Body = body
		out.Header.Set("Content-Type", mediaType)
	}
	if err := d.allowance.take(ctx, r.pace); err != nil {
		return err
	}
	defer d.allowance.done()
	return d.guard.Send(ctx, d.accountID, out)
}

// identified is a resource of any type.
type identified interface{ id() uuid.UUID }

// resource is what every JSON:API resource has. The types of Keygen's resources embed it.
type resource struct {
	ID uuid.UUID `json:"id"`
}

func (r resource) id() uuid.UUID { return r.ID }

type relationship struct {
	Data identifier `json:"data"`
}

type identifier struct {
	Type string    `json:"type"`
	ID   uuid.UUID `json:"id"`
}

var errNoResource = errors.New("the answer has no resource with an id")

// one makes a request whose answer is a single resource.
func one[R identified](ctx context.Context, d *driver, r request) (R, error) {
	var found R
	err := d.send(ctx, r, func(_ int, body io.Reader) error {
		var answer struct {
			Data R `json:"data"`
		}
		if err := json.UnmarshalRead(body, &answer, lenient); err != nil {
			return err
		}
		if answer.Data.id() == uuid.Nil {
			return errNoResource
		}
		found = answer.Data
		return nil
	})
	return found, err
}

// expectNoContent refuses any other success, which may come from a server that is not Keygen.
func expectNoContent(status int, _ io.Reader) error {
	if status != http.StatusNoContent {
		return errors.New("the answer is not 204")
	}
	return nil
}
