package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const maxHeaders, maxHeaderBytes = 10, 4096

// reserved reports whether a header signs, describes or frames a delivery.
func reserved(name string) bool {
	return strings.HasPrefix(name, "Webhook-") || strings.HasPrefix(name, "Content-") || slices.Contains([]string{
		"Connection", "Expect", "Host", "Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "User-Agent",
	}, name)
}

// parseHeaders checks a webhook's own headers. Its errors quote no value, and no
// malformed name, which may be a whole header.
func parseHeaders(given map[string]string) (http.Header, error) {
	header, size := http.Header{}, 0
	for name, value := range given {
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		switch size += len(name) + len(value); {
		case len(given) > maxHeaders || size > maxHeaderBytes:
			return nil, fmt.Errorf("must be at most %d, of %d bytes in all", maxHeaders, maxHeaderBytes)
		case !httpguts.ValidHeaderFieldName(name):
			return nil, errors.New("must have names such as Authorization, without spaces or colons")
		case reserved(name):
			return nil, fmt.Errorf("must not have %s, which is Keyward's to set", name)
		case header.Get(name) != "":
			return nil, fmt.Errorf("must not have %s twice", name)
		case value == "" || !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("must give %s a value, without control characters", name)
		}
		header.Set(name, value)
	}
	return header, nil
}
