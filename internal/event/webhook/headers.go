package webhook

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	maxHeaders     = 10
	maxHeaderBytes = 4096
)

// reserved reports whether a header signs, describes or frames a delivery.
func reserved(name string) bool {
	return strings.HasPrefix(name, "Webhook-") || strings.HasPrefix(name, "Content-") || slices.Contains([]string{
		"Connection", "Expect", "Host", "Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "User-Agent",
	}, name)
}

// parseHeaders checks a webhook's own headers. Values are secret, so its errors never
// quote one. Nor do they quote a malformed name, which may have a value pasted into it.
func parseHeaders(given map[string]string) (http.Header, error) {
	header := http.Header{}
	size := 0
	for name, value := range given {
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		value = strings.TrimSpace(value)
		size += len(name) + len(value)
		switch {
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
