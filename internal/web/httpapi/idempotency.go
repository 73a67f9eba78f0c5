package httpapi

import (
	"net/http"
	"strings"
	"unicode/utf8"

	"keyward/internal/consumer/auth"
	"keyward/internal/fault"
	"keyward/internal/idempotency"
	"keyward/internal/license"
)

const maxIdempotencyKey = 255

// change runs a write to the caller's licenses with the request's Idempotency-Key, If-Match and Prefer
// headers, and marks the answer if it is a replay.
func change[Result any](s *Server, w http.ResponseWriter, r *http.Request, c auth.Caller,
	write func(license.Service, idempotency.Request) (idempotency.Outcome[Result], error),
) (result Result, err error) {
	key, err := idempotencyKey(r)
	if err != nil {
		return result, err
	}
	licenses, err := s.Licenses(c.Consumer)
	if err != nil {
		return result, err
	}
	outcome, err := write(licenses, idempotency.Request{
		ConsumerID: c.Consumer.ID,
		Key:        key,
		IfMatch:    precondition(r),
		MayQueue:   prefersAsync(r),
		OnRepeat:   func(operationID string) { exchangeOf(r).entry.OperationID = operationID },
	})
	if outcome.Replayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	return outcome.Result, err
}

// idempotencyKey returns the key without its quotes, or "" if the header is missing. An empty header
// is refused: it most often comes from a variable that was never set, and the client would wrongly
// believe that a retry is safe.
func idempotencyKey(r *http.Request) (string, error) {
	values := r.Header.Values("Idempotency-Key")
	if len(values) == 0 {
		return "", nil
	}
	key := values[0]
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		key = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(key[1 : len(key)-1])
	}
	if len(values) > 1 || key == "" || !isText(key) || utf8.RuneCountInString(key) > maxIdempotencyKey {
		return "", fault.Invalid("Idempotency-Key", "must be sent once, with 1 to 255 characters")
	}
	return key, nil
}
