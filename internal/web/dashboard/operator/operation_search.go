package operator

import (
	"cmp"
	"regexp"
	"strings"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/observe/requestlog"
	"keyward/internal/provider/operation"
	"keyward/internal/web/dashboard/ui"
)

// findOperations returns the operations of the first reading of the search that has any.
func (d Dashboard) findOperations(v *ui.Visit, s logSearch) (page cursor.Page[operation.Operation], err error) {
	q := operation.Query{ConsumerID: consumerFilter(v, s), Status: v.Filter("status"), ID: cmp.Or(v.Param("operation"), v.Filter("id")), Limit: ui.PerPage}
	q.After, err = v.Cursor()
	if err != nil {
		return page, err
	}
	if s.Text == "" || (s.id("con_") != "" && s.id("con_") == q.ConsumerID && s.id("op_") == "") {
		return d.Journal.List(v.Context(), q)
	}
	readings, err := d.readOperationSearch(v, s, q)
	if err != nil {
		return page, err
	}
	for _, reading := range readings {
		if page, err = d.Journal.List(v.Context(), reading); err != nil || len(page.Items) > 0 {
			break
		}
	}
	return page, err
}

// readOperationSearch returns q for each thing that the text may be. An Idempotency-Key can look like any of
// the others, so it is always among them.
func (d Dashboard) readOperationSearch(v *ui.Visit, s logSearch, q operation.Query) ([]operation.Query, error) {
	byID, byDomain, byKey, byConsumer := q, q, q, q
	byKey.Key = s.idempotencyKey()
	if byID.ID = s.id("op_"); byID.ID != "" {
		return []operation.Query{byID, byKey}, nil
	}
	if request := s.requestID(); request != "" {
		var err error
		if byID.ID, err = d.operationOf(v, request); byID.ID != "" {
			return []operation.Query{byID}, nil
		} else if err != nil {
			return nil, err
		}
	}
	var readings []operation.Query
	for _, host := range license.HostsIn(s.Text) {
		byDomain.Domain = host
		readings = append(readings, byDomain)
	}
	if byKey.Key != "" {
		readings = append(readings, byKey)
	}
	if v.Consumer.ID != "" {
		return readings, nil
	}
	var err error
	if byConsumer.ConsumerID, err = d.Consumers.Meant(v.Context(), s.Text); byConsumer.ConsumerID != "" {
		readings = append(readings, byConsumer)
	}
	return readings, err
}

// idempotencyKey returns the text as an Idempotency-Key. It may be the whole header, or hold it as a sentence or
// a curl does.
func (s logSearch) idempotencyKey() string {
	if header := keyHeaderInText.FindStringSubmatch(s.Text); header != nil {
		return header[1]
	}
	return strings.Trim(keyHeader.ReplaceAllString(s.Text, ""), `"`)
}

var (
	keyHeader       = regexp.MustCompile(`^(?i)Idempotency-Key:\s*`)
	keyHeaderInText = regexp.MustCompile(`(?is).Idempotency-Key["']?:\s*["']?([^\s"']*[^\s"',.])`)
)

// namesAnOperation reports whether the text is an id, or the Idempotency-Key of an operation.
func (d Dashboard) namesAnOperation(v *ui.Visit, s logSearch) (bool, error) {
	if s.id("op_") != "" || s.requestID() != "" {
		return true, nil
	}
	if s.idempotencyKey() == "" {
		return false, nil
	}
	keyed, err := d.Journal.List(v.Context(), operation.Query{ConsumerID: v.Consumer.ID, Key: s.idempotencyKey(), Limit: 1})
	return len(keyed.Items) > 0, err
}

// operationOf returns the id of the operation that a request started, repeated or ran into, or "".
func (d Dashboard) operationOf(v *ui.Visit, requestID string) (string, error) {
	started, err := d.Journal.OfRequests(v.Context(), []string{requestID})
	if err != nil || started[requestID] != "" {
		return started[requestID], err
	}
	logged, err := d.Requests.Search(v.Context(), requestlog.Query{RequestID: requestID, Limit: 1})
	if err != nil || len(logged.Items) == 0 {
		return "", err
	}
	return logged.Items[0].OperationID, nil
}
