package statamicsim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
)

type wireSite struct {
	Name      string   `json:"name"`
	Key       string   `json:"key"`
	Domains   []string `json:"domains"`
	CreatedAt string   `json:"created_at"`
}

type wireMessage struct {
	Message string      `json:"message"`
	Errors  fieldErrors `json:"errors,omitempty"`
}

// fieldErrors holds validation messages by field name.
type fieldErrors map[string][]string

// reply is a finished answer, which a fault may hold back or discard.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (a reply) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	maps.Copy(w.Header(), a.header)
	w.Header().Set("Content-Length", strconv.Itoa(len(a.body)))
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // the client may have gone after a delay, which is expected
}

func jsonReply(status int, body []byte) reply {
	return reply{status: status, header: http.Header{"Content-Type": {"application/json"}}, body: body}
}

func siteReply(status int, r record) reply {
	return jsonReply(status, fmt.Appendf(nil, `{"data":%s}`, r.wire))
}

func message(status int, text string) reply {
	return jsonReply(status, encode(wireMessage{Message: text}))
}

func notFound() reply {
	return message(http.StatusNotFound, "Not found.")
}

func invalid(faults fieldErrors) reply {
	return jsonReply(http.StatusUnprocessableEntity, encode(wireMessage{"The given data was invalid.", faults}))
}

// encode marshals a wire type. They hold only strings, so it cannot fail.
func encode[T wireSite | wireMessage | *links](v T) []byte {
	data, _ := json.Marshal(v)
	return data
}
