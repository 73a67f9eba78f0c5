package simulator

import (
	"maps"
	"net/http"
	"strconv"
)

// Reply is a finished answer, which a fault may hold back or discard.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// ServeHTTP sends the reply.
func (a Reply) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	maps.Copy(w.Header(), a.Header)
	w.Header().Set("Content-Length", strconv.Itoa(len(a.Body)))
	w.WriteHeader(a.Status)
	_, _ = w.Write(a.Body) // the client may have gone after a delay, which is expected
}
