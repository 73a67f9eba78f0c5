package listcost

import (
	"keyward/internal/event"
	"keyward/internal/license"
	"keyward/internal/observe/requestlog"
	"keyward/internal/provider/operation"
)

// matches is how much of the first page a filter fills.
type matches string

const (
	none matches = "none"
	one  matches = "one"
	many matches = "many"
)

const firstOperation = "op_00000000000000000000000001"

// filters has a line for each filter of each list, and each number of matches.
// The consumers and values are those of fill.sql.
var filters = []struct {
	name    string
	matches matches
	read    reader
}{
	{"licenses", many, licenses("big", license.Query{})},
	{"licenses", one, licenses("quiet", license.Query{})},
	{"licenses", none, licenses("idle", license.Query{})},
	{"licenses?domain", many, licenses("big", license.Query{Domain: "most.example"})},
	{"licenses?domain", one, licenses("big", license.Query{Domain: "one.example"})},
	{"licenses?domain", none, licenses("big", license.Query{Domain: "absent.example"})},
	{"licenses?domain of others", none, licenses("quiet", license.Query{Domain: "one.example"})},
	{"licenses?production_domain", many, licenses("big", license.Query{ProductionDomain: "most.example"})},
	{"licenses?production_domain", one, licenses("big", license.Query{ProductionDomain: "one.example"})},
	{"licenses?production_domain", none, licenses("big", license.Query{ProductionDomain: "absent.example"})},
	{"licenses?reference", many, licenses("big", license.Query{Reference: "most"})},
	{"licenses?reference", one, licenses("big", license.Query{Reference: "one"})},
	{"licenses?reference", none, licenses("big", license.Query{Reference: "absent"})},
	{"licenses?has_reference=false", many, licenses("big", license.Query{HasReference: new(false)})},
	{"licenses?has_reference=false", none, licenses("quiet", license.Query{HasReference: new(false)})},
	{"licenses?has_reference=true", many, licenses("big", license.Query{HasReference: new(true)})},
	{"licenses?has_reference=true", one, licenses("quiet", license.Query{HasReference: new(true)})},
	{"licenses?email", many, licenses("big", license.Query{Email: "most@example.com"})},
	{"licenses?email", one, licenses("big", license.Query{Email: "one@example.com"})},
	{"licenses?email", none, licenses("big", license.Query{Email: "absent@example.com"})},
	{"licenses by key end", one, licenses("big", license.Query{KeyEnd: "f75849b"})},
	{"licenses by key end", none, licenses("big", license.Query{KeyEnd: "ZZZZ"})},
	{"licenses?plan", many, licenses("big", license.Query{Plan: "most"})},
	{"licenses?plan", one, licenses("big", license.Query{Plan: "one"})},
	{"licenses?plan", none, licenses("big", license.Query{Plan: "absent"})},
	{"licenses?expires_before", many, licenses("big", license.Query{ExpiresBefore: inYears(2)})},
	{"licenses?expires_before", one, licenses("big", license.Query{ExpiresBefore: inYears(0)})},
	{"licenses?expires_before", none, licenses("big", license.Query{ExpiresBefore: inYears(-1)})},
	{"licenses?expires_after", many, licenses("big", license.Query{ExpiresAfter: inYears(0)})},
	{"licenses?expires_after", one, licenses("lapsed", license.Query{ExpiresAfter: inYears(0)})},
	{"licenses?expires_after", none, licenses("big", license.Query{ExpiresAfter: inYears(2)})},
	{"licenses?status=active", many, licenses("big", license.Query{Status: license.Active})},
	{"licenses?status=active", one, licenses("lapsed", license.Query{Status: license.Active})},
	{"licenses?status=active", none, licenses("banned", license.Query{Status: license.Active})},
	{"licenses?status=expired", many, licenses("lapsed", license.Query{Status: license.Expired})},
	{"licenses?status=expired", one, licenses("big", license.Query{Status: license.Expired})},
	{"licenses?status=expired", none, licenses("banned", license.Query{Status: license.Expired})},
	{"licenses?status=suspended", many, licenses("banned", license.Query{Status: license.Suspended})},
	{"licenses?status=suspended", one, licenses("big", license.Query{Status: license.Suspended})},
	{"licenses?status=suspended", none, licenses("lapsed", license.Query{Status: license.Suspended})},

	{"plans", many, plans("big")},
	{"plans", one, plans("quiet")},
	{"plans", none, plans("idle")},

	{"activations", many, activations(1)},
	{"activations", one, activations(3)},
	{"activations", none, activations(2)},

	{"events", many, events(event.Query{})},
	{"events?consumer_id", many, events(event.Query{ConsumerID: "big"})},
	{"events?consumer_id", one, events(event.Query{ConsumerID: "quiet"})},
	{"events?consumer_id", none, events(event.Query{ConsumerID: "idle"})},
	{"events?type", many, events(event.Query{Type: event.LicenseActivated})},
	{"events?type", one, events(event.Query{Type: event.LicenseRotated})},
	{"events?type", none, events(event.Query{Type: event.LicenseDeleted})},
	{"events?subject_id", many, events(event.Query{SubjectID: "most"})},
	{"events?subject_id", one, events(event.Query{SubjectID: "one"})},
	{"events?subject_id", none, events(event.Query{SubjectID: "absent"})},
	{"own events?type", many, events(event.Query{ConsumerID: "big", Type: event.LicenseActivated})},
	{"own events?type", one, events(event.Query{ConsumerID: "big", Type: event.LicenseRotated})},
	{"own events?type", none, events(event.Query{ConsumerID: "lapsed", Type: event.LicenseActivated})},
	{"own events?subject_id", many, events(event.Query{ConsumerID: "big", SubjectID: "most"})},
	{"own events?subject_id", one, events(event.Query{ConsumerID: "big", SubjectID: "one"})},
	{"own events?subject_id", none, events(event.Query{ConsumerID: "lapsed", SubjectID: "most"})},
	{"events by date", many, eventsBetween("", 100, 4000)},
	{"events by date", one, eventsBetween("", 0, 1)},
	{"events by date", none, eventsBetween("", -9, 0)},
	{"own events by date", many, eventsBetween("big", 100, 4000)},
	{"own events by date", one, eventsBetween("quiet", 0, 1e7)},
	{"own events by date", none, eventsBetween("idle", 0, 1e7)},

	{"requests of clients", many, requests(requestlog.Query{ClientsOnly: true})},
	{"requests", many, requests(requestlog.Query{})},
	{"requests?consumer_id", many, requests(requestlog.Query{ConsumerID: "big"})},
	{"requests?consumer_id", one, requests(requestlog.Query{ConsumerID: "quiet"})},
	{"requests?consumer_id", none, requests(requestlog.Query{ConsumerID: "idle"})},
	{"requests?status", many, requests(requestlog.Query{Status: 200})},
	{"requests?status", one, requests(requestlog.Query{Status: 500})},
	{"requests?status", none, requests(requestlog.Query{Status: 201})},
	{"requests?request_id", one, requests(requestlog.Query{RequestID: requestID(1)})},
	{"requests?request_id", none, requests(requestlog.Query{RequestID: requestID(0)})},

	{"operations", many, operations(operation.Query{})},
	{"operations?consumer_id", many, operations(operation.Query{ConsumerID: "big"})},
	{"operations?consumer_id", one, operations(operation.Query{ConsumerID: "quiet"})},
	{"operations?consumer_id", none, operations(operation.Query{ConsumerID: "idle"})},
	{"operations?status=succeeded", many, operations(operation.Query{Status: "succeeded"})},
	{"operations?status=pending", many, operations(operation.Query{Status: "pending"})},
	{"operations?status=unresolved", many, operations(operation.Query{Status: "unresolved"})},
	{"operations?status=needs_review", one, operations(operation.Query{Status: "needs_review"})},
	{"operations?status=failed", one, operations(operation.Query{Status: "failed"})},
	{"operations?status=canceled", none, operations(operation.Query{Status: "canceled"})},
	{"own operations?status=succeeded", many, operations(operation.Query{ConsumerID: "big", Status: "succeeded"})},
	{"own operations?status=succeeded", none, operations(operation.Query{ConsumerID: "lapsed", Status: "succeeded"})},
	{"own operations?status=pending", none, operations(operation.Query{ConsumerID: "big", Status: "pending"})},
	{"own operations?status=unresolved", many, operations(operation.Query{ConsumerID: "lapsed", Status: "unresolved"})},
	{"own operations?status=unresolved", one, operations(operation.Query{ConsumerID: "big", Status: "unresolved"})},
	{"operations by id", one, operations(operation.Query{ID: firstOperation})},
	{"operations by id", none, operations(operation.Query{ID: "op_absent"})},
	{"own operations by id", one, operations(operation.Query{ConsumerID: "big", ID: firstOperation})},
	{"operations by domain", many, operations(operation.Query{Domain: "most.example"})},
	{"operations by domain", one, operations(operation.Query{Domain: "one.example"})},
	{"operations by domain", none, operations(operation.Query{Domain: "absent.example"})},
	{"own operations by domain", many, operations(operation.Query{ConsumerID: "big", Domain: "most.example"})},
	{"own operations by domain", one, operations(operation.Query{ConsumerID: "big", Domain: "one.example"})},
	{"own operations by domain", none, operations(operation.Query{ConsumerID: "lapsed", Domain: "most.example"})},
	{"operations by key", one, operations(operation.Query{Key: "1"})},
	{"own operations by key", none, operations(operation.Query{ConsumerID: "big", Key: "absent"})},
	{"operations by request", one, operationsOf(requestID(1))},
	{"operations by request", none, operationsOf(requestID(0))},

	{"attempts", many, attempts("big")},
	{"attempts", one, attempts("quiet")},
	{"attempts", none, attempts("idle")},

	{"tokens", many, tokens("big")},
	{"tokens", one, tokens("quiet")},
	{"tokens", none, tokens("idle")},
	{"consumers", many, consumers},
}
