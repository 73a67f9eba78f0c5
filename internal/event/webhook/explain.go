package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"syscall"
)

var (
	errNoPublicAddress = errors.New("no address was found for the host that is public, or that WEBHOOK_ALLOW_OWN lists")
	errNoAnswer        = fmt.Errorf("no answer came within %s", timeout)
)

// explain returns what an attempt says of a request that got no answer.
func explain(err error, to endpoint) error {
	switch {
	case to.own:
		return explainToOwner(err)
	case errors.Is(err, errPrivate):
		return errPrivate
	case errors.Is(err, context.DeadlineExceeded):
		return errNoAnswer
	default:
		return err
	}
}

// explainToOwner keeps the operator's network from a consumer. Go's own errors hold the
// addresses of the replica and its resolver, and tell a private name from an unknown one.
func explainToOwner(err error) error {
	var lookup *net.DNSError
	var certificate *tls.CertificateVerificationError
	var record tls.RecordHeaderError
	switch {
	case errors.Is(err, errPrivate), errors.As(err, &lookup):
		return errNoPublicAddress
	case errors.Is(err, context.DeadlineExceeded):
		return errNoAnswer
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("the connection was refused")
	case errors.As(err, &certificate):
		return certificate
	case errors.As(err, &record):
		return errors.New("the endpoint does not speak HTTPS")
	default:
		return errors.New("the connection failed before an answer came")
	}
}
