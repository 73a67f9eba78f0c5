package statamicsim

import (
	"encoding/json"
	"fmt"
	"net/http"

	"keyward/internal/provider/simulator"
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

type reply = simulator.Reply

func jsonReply(status int, body []byte) reply {
	return reply{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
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
