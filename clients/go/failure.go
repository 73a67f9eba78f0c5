package keyward

import (
	"errors"
	"fmt"
)

// reasonError is an error with a Reason. Any other error counts as Unreachable.
type reasonError struct {
	reason Reason
	// refusal is set only if the server signed a refusal of this very request.
	refusal bool
	// floating is set if the refusal is for lack of a floating seat, which the installation may take.
	floating bool
	// code is the error code in the server's problem document.
	code Reason
	// refusalToken is the signed refusal in the problem document. It has not been verified.
	refusalToken string
	cause        error
}

func (f *reasonError) Error() string {
	if f.cause == nil {
		return string(f.reason)
	}
	return fmt.Sprintf("%s: %v", f.reason, f.cause)
}

func (f *reasonError) Unwrap() error { return f.cause }

func failureOf(err error) *reasonError {
	if f, ok := errors.AsType[*reasonError](err); ok {
		return f
	}
	return &reasonError{reason: Unreachable}
}

func reasonOf(err error) Reason { return failureOf(err).reason }

func isRefusal(err error) bool { return failureOf(err).refusal }

func denied(err error) Status { return Status{Reason: reasonOf(err), Cause: err} }
