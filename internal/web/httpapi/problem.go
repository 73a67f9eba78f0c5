package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"keyward/internal/fault"
	"keyward/internal/platform/postgres"
	"keyward/internal/web/wire"
)

// statuses is the one place where a failure gets its HTTP status.
var statuses = map[fault.Code]int{
	fault.MalformedRequest:      http.StatusBadRequest,
	fault.Unauthenticated:       http.StatusUnauthorized,
	fault.Forbidden:             http.StatusForbidden,
	fault.NotFound:              http.StatusNotFound,
	fault.MethodNotAllowed:      http.StatusMethodNotAllowed,
	fault.DomainTaken:           http.StatusConflict,
	fault.NameTaken:             http.StatusConflict,
	fault.KeyTaken:              http.StatusConflict,
	fault.ConsumerInUse:         http.StatusConflict,
	fault.LastAdmin:             http.StatusConflict,
	fault.ActivationLimit:       http.StatusConflict,
	fault.NotCancelable:         http.StatusConflict,
	fault.CodeTaken:             http.StatusConflict,
	fault.PlanInUse:             http.StatusConflict,
	fault.QuotaExceeded:         http.StatusConflict,
	fault.TrialUsed:             http.StatusConflict,
	fault.MeterExhausted:        http.StatusConflict,
	fault.MailOff:               http.StatusConflict,
	fault.PreconditionFailed:    http.StatusPreconditionFailed,
	fault.RulingRefused:         http.StatusConflict,
	fault.LocksOutBuilds:        http.StatusConflict,
	fault.OperationPending:      http.StatusConflict,
	fault.RequestTooLarge:       http.StatusRequestEntityTooLarge,
	fault.ValidationFailed:      http.StatusUnprocessableEntity,
	fault.IdempotencyKeyReused:  http.StatusUnprocessableEntity,
	fault.UnsupportedByProvider: http.StatusUnprocessableEntity,
	fault.LicenseInvalid:        http.StatusUnprocessableEntity,
	fault.ProviderRejected:      http.StatusUnprocessableEntity,
	fault.RateLimited:           http.StatusTooManyRequests,
	fault.Internal:              http.StatusInternalServerError,
	fault.ProviderError:         http.StatusBadGateway,
	fault.ProviderAuthFailed:    http.StatusBadGateway,
	fault.ProviderBusy:          http.StatusServiceUnavailable,
	fault.ServiceUnavailable:    http.StatusServiceUnavailable,
	fault.ProviderUnavailable:   http.StatusGatewayTimeout,
}

// statusHungUp is logged for a client that disconnected before its answer. nginx uses the same number.
const statusHungUp = 499

// failureJSON is a failure as clients see it, in a problem or in an operation.
type failureJSON struct {
	Code        fault.Code   `json:"code"`
	Detail      string       `json:"detail"`
	Errors      fault.Fields `json:"errors,omitempty"`
	LicenseID   string       `json:"license_id,omitempty"`
	OperationID string       `json:"operation_id,omitempty"`
	Verdict     string       `json:"verdict,omitempty"`
	Floating    bool         `json:"floating,omitzero"`
}

func newFailureJSON(f *fault.Error) failureJSON {
	return failureJSON{
		Code:        f.Code,
		Detail:      f.Detail,
		Errors:      f.Fields,
		LicenseID:   f.LicenseID,
		OperationID: f.OperationID,
		Verdict:     f.Verdict,
		Floating:    f.Floating,
	}
}

// problemJSON is the problem document of RFC 9457.
type problemJSON struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	failureJSON
	Refusal        string         `json:"refusal,omitzero"`
	OutcomeUnknown bool           `json:"outcome_unknown,omitzero"`
	RequestID      string         `json:"request_id"`
	Meta           *freshnessJSON `json:"meta,omitzero"`
}

// Explain returns an error that is safe to show to the client, and its HTTP status. The cause of an
// internal error is logged and not shown.
func (s *Server) Explain(r *http.Request, err error) (*fault.Error, int) {
	entry := &exchangeOf(r).entry
	f := fault.From(err)
	if f.Code == fault.Internal {
		if errors.Is(err, context.Canceled) && r.Context().Err() != nil {
			return f, statusHungUp
		}
		if trouble := postgres.Trouble(err); trouble != "" {
			f = fault.New(fault.ServiceUnavailable, "%s", trouble)
			f.OutcomeUnknown = postgres.InDoubt(err)
		}
		s.Log.Error("request failed", "request_id", entry.ID, "route", routeOf(r), "error", err)
	}
	entry.Code = string(f.Code)
	entry.OperationID = cmp.Or(f.OperationID, entry.OperationID)
	entry.Withheld = f.Withheld
	return f, statuses[f.Code]
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	f, status := s.Explain(r, err)
	h := w.Header()
	h.Del("Etag")
	switch {
	case status == http.StatusUnauthorized:
		h.Set("Www-Authenticate", "Bearer")
	case f.RetryAfter > 0, f.Code == fault.OperationPending,
		status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable, status == http.StatusGatewayTimeout:
		h.Set("Retry-After", seconds(max(f.RetryAfter, time.Second)))
	}
	body, _ := wire.Encode(problemJSON{
		Type:           "about:blank",
		Title:          http.StatusText(status),
		Status:         status,
		failureJSON:    newFailureJSON(f),
		Refusal:        f.Refusal,
		OutcomeUnknown: f.OutcomeUnknown,
		RequestID:      h.Get("X-Request-Id"),
		Meta:           staleness(w),
	})
	send(w, status, "application/problem+json", body)
}

// seconds formats d for a header. It rounds up, so that a client that waits as told has waited long
// enough.
func seconds(d time.Duration) string {
	return strconv.FormatInt(int64((d+time.Second-1)/time.Second), 10)
}
