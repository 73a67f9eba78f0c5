package keyward

import (
	"errors"
	"fmt"
)

// reasonError is an error with a Reason. Any other error counts as Unreachable.
type reasonError struct {
	reason Reason
	// refusal marks the server's own word that the license is not good here.
	refusal bool
	// floating marks the lack of a seat that may be taken again.
	floating bool
	// code is the problem document's.
	code  Reason
	cause error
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

// holdsNoSeat reports that the key is gone, or that the installation has no name that a seat could have.
func holdsNoSeat(err error) bool { return isRefusal(err) || failureOf(err).code == "validation_failed" }

func denied(err error) Status { return Status{Reason: reasonOf(err), Cause: err} }
