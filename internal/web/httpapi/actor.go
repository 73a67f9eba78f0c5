package httpapi

import (
	"net/http"
	"strings"

	"keyward/internal/event"
	"keyward/internal/license"
)

// licensee is the actor of the changes that are made with a license key and no token.
var licensee = event.Actor{Type: event.ByLicensee}

// actingAs returns a copy of r whose changes are recorded in the audit trail as made by the actor.
func actingAs(r *http.Request, a event.Actor) *http.Request {
	if r.Method == http.MethodGet {
		return r
	}
	a.RequestID = exchangeOf(r).entry.ID.String()
	return r.WithContext(event.WithActor(r.Context(), a))
}

// isConsumerID reports whether s has the form of a consumer's id. A client may send a license key in
// that field by mistake, and a key must not reach the log.
func isConsumerID(s string) bool {
	random, ok := strings.CutPrefix(s, "con_")
	return ok && len(random) == 26 && strings.Trim(random, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// logConsumer files a licensee's request in the request log under the consumer that the request names,
// even if the request fails.
func logConsumer(r *http.Request, sent string) {
	if id := license.ConsumerID(sent); isConsumerID(id) {
		exchangeOf(r).entry.ConsumerID = id
	}
}
