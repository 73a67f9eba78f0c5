package keygen

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// problem is one entry of Keygen's errors.
type problem struct {
	Detail string `json:"detail"`
	Code   string `json:"code"`
	Source struct {
		Pointer   string `json:"pointer"`
		Parameter string `json:"parameter"`
	} `json:"source"`
}

// refusalError is a 4xx that the driver may act on. Its fault is what a caller is told otherwise.
type refusalError struct {
	fault    *fault.Error
	status   int
	problems []problem
}

func (e *refusalError) Error() string { return e.fault.Detail }

func (e *refusalError) Unwrap() error { return e.fault }

func (e *refusalError) hasCode(code string) bool {
	return slices.ContainsFunc(e.problems, func(p problem) bool { return p.Code == code })
}

// isConflict reports whether a create's id was in use. Keygen answers a bare 409 if two creates with that
// id overlapped.
func (e *refusalError) isConflict() bool {
	return e.status == http.StatusConflict || e.hasCode("ID_CONFLICT")
}

var (
	errToken     = fault.New(fault.ProviderAuthFailed, "keygen rejected this consumer's provider token; an admin can replace it")
	errForbidden = fault.New(fault.ProviderAuthFailed, "keygen denied access: the provider token lacks a permission, or the subscription has lapsed")
	errAccount   = fault.New(fault.ProviderAuthFailed, "keygen does not know this consumer's provider account; an admin can correct it")
	errAddress   = fault.New(fault.ProviderError, "keygen answered 404 without saying what is missing; check KEYGEN_URL and the consumer's provider account")
	errQuota     = fault.New(fault.ProviderError, "keygen answered 402: the account has used up the requests that its tier allows for a day")
)

// refusal turns a 4xx response into an error.
func (d *driver) refusal(r request, status int, body io.Reader) error {
	var answer struct {
		Errors []problem `json:"errors"`
	}
	err := json.UnmarshalRead(io.LimitReader(body, 64<<10), &answer, lenient)
	switch {
	case status == http.StatusUnauthorized:
		return errToken
	case status == http.StatusNotFound:
		return missing(answer.Errors)
	case err != nil:
		return fmt.Errorf("read the refusal: %w", err)
	case len(answer.Errors) == 0:
		return errors.New("the refusal has no errors")
	case status == http.StatusForbidden:
		return errForbidden
	}

	refusal := &refusalError{status: status, problems: answer.Errors}
	switch {
	case status == http.StatusPaymentRequired && answer.Errors[0].Code == "":
		return errQuota
	case refusal.hasCode("INVALID_API_VERSION"):
		return fault.New(fault.ProviderError, "the keygen server is too old: it does not speak version %s of the API", apiVersion)
	case refusal.hasCode("POLICY_NOT_FOUND"):
		return license.ErrUnknownPlan
	case r.method == http.MethodGet:
		// The detail may quote the path, and so a license key.
		refusal.fault = fault.New(fault.ProviderError, "keygen answered %d", status)
	default:
		refusal.fault = d.rejected(status, answer.Errors)
	}
	return refusal
}

// missing says what a 404 is about. A wrong account or path has the same status and code as a license that
// is gone, and only the detail tells them apart. So a 404 in any other words proves nothing.
func missing(problems []problem) error {
	names := func(kind string) bool {
		return len(problems) > 0 && strings.HasPrefix(problems[0].Detail, "The requested "+kind+" '")
	}
	switch {
	case names("license"):
		return license.ErrNotFound
	case names("policy"):
		return license.ErrNoSuchPlan
	case names("account"):
		return errAccount
	default:
		return errAddress
	}
}

// fieldNames has Keyward's name for each part of a write that Keygen may point at.
var fieldNames = map[string]string{
	"/data/attributes/name":        "name",
	"/data/attributes/expiry":      "expires_at",
	"/data/attributes/maxMachines": "max_activations",
	"/data/relationships/policy":   "plan",
}

// rejected describes a refused write. Keyward logs and stores its errors, so the token is redacted, and NUL
// bytes are removed because Postgres cannot store them. A write holds no license key that could be quoted.
func (d *driver) rejected(status int, problems []problem) *fault.Error {
	redact := strings.NewReplacer(d.token, "[token]", "\x00", "").Replace
	first := problems[0]
	summary := strings.TrimSpace(cmp.Or(fieldNames[first.Source.Pointer], first.Source.Pointer) + " " + first.Detail)
	rejected := fault.New(fault.ProviderRejected, "keygen refused the request with %d: %.500s", status, redact(summary))
	rejected.Fields = fault.Fields{}
	for _, p := range problems {
		if name, ok := fieldNames[p.Source.Pointer]; ok {
			rejected.Fields.Add(name, redact(p.Detail))
		}
	}
	return rejected
}
