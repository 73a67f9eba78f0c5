// Package fault defines the only error type that may be shown to a caller.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Code names a kind of failure. Clients branch on codes, so they never change.
type Code string

// The codes. docs/errors.md says what a client should do about each.
const (
	MalformedRequest      Code = "malformed_request"
	Unauthenticated       Code = "unauthenticated"
	Forbidden             Code = "forbidden"
	NotFound              Code = "not_found"
	MethodNotAllowed      Code = "method_not_allowed"
	DomainTaken           Code = "domain_taken"
	NameTaken             Code = "name_taken"
	KeyTaken              Code = "key_taken"
	ConsumerInUse         Code = "consumer_in_use"
	LastAdmin             Code = "last_admin"
	ActivationLimit       Code = "activation_limit"
	NotCancelable         Code = "not_cancelable"
	CodeTaken             Code = "code_taken"
	PlanInUse             Code = "plan_in_use"
	TrialUsed             Code = "trial_used"
	MeterExhausted        Code = "meter_exhausted"
	QuotaExceeded         Code = "quota_exceeded"
	MailOff               Code = "mail_off"
	PreconditionFailed    Code = "precondition_failed"
	RulingRefused         Code = "ruling_refused"
	LocksOutBuilds        Code = "locks_out_builds"
	OperationPending      Code = "operation_pending"
	RequestTooLarge       Code = "request_too_large"
	ValidationFailed      Code = "validation_failed"
	IdempotencyKeyReused  Code = "idempotency_key_reused"
	UnsupportedByProvider Code = "unsupported_by_provider"
	LicenseInvalid        Code = "license_invalid"
	ProviderRejected      Code = "provider_rejected"
	RateLimited           Code = "rate_limited"
	Internal              Code = "internal"
	ProviderError         Code = "provider_error"
	ProviderAuthFailed    Code = "provider_auth_failed"
	ProviderBusy          Code = "provider_busy"
	ServiceUnavailable    Code = "service_unavailable"
	ProviderUnavailable   Code = "provider_unavailable"
)

// Error is a failure whose every field is safe to send and to log: none may
// hold a token or a license key.
type Error struct {
	Code        Code          `json:"code"`
	Detail      string        `json:"detail"`
	Fields      Fields        `json:"errors,omitempty"`
	LicenseID   string        `json:"license_id,omitempty"`
	OperationID string        `json:"operation_id,omitempty"`
	Verdict     string        `json:"verdict,omitempty"`
	RetryAfter  time.Duration `json:"-"`
	// Floating is set with the verdict not_activated if the license has floating seats. The
	// installation's seat may simply have lapsed, so it can try to activate again.
	Floating bool `json:"floating,omitzero"`
	// Refusal is the verdict as a signed JWT. Only a request for a certificate gets one.
	Refusal string `json:"-"`
	// OutcomeUnknown is set if a write failed but may still take effect.
	OutcomeUnknown bool `json:"-"`
	// Withheld is set if a call to a provider failed because Keyward chose not to make it.
	Withheld bool `json:"-"`
}

// New returns an error whose detail is formatted as by fmt.Sprintf.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Detail }

// After returns a copy of e that tells the caller when to try again.
func (e *Error) After(wait time.Duration) *Error {
	c := *e
	c.RetryAfter = wait
	return &c
}

// Withhold is like New, but sets Withheld. Use it for a provider call that an admin's hold or one
// of Keyward's own limits has stopped.
func Withhold(code Code, format string, args ...any) *Error {
	e := New(code, format, args...)
	e.Withheld = true
	return e
}

// From returns a copy of the Error in err's chain. If there is none, it returns an Internal error
// without err's text, which may not be safe to show.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		c := *e
		return &c
	}
	return New(Internal, "something went wrong inside Keyward; its log has the cause")
}

// Is reports whether err carries one of the codes.
func Is(err error, codes ...Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

// ErrConsumerChanged refuses a write whose consumer was deleted, or given another
// provider, after the request was admitted.
var ErrConsumerChanged = New(OperationPending, "the consumer was changed while the request ran; send it again")
