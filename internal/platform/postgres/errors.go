package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATE codes that Keyward acts on.
const (
	readOnly             = "25006"
	idleTooLong          = "25P03"
	serializationFailure = "40001"
	deadlock             = "40P01"
	undefinedTable       = "42P01"
	tooManyConnections   = "53300"
	lockTimeout          = "55P03"
	statementTimeout     = "57014"
)

// busyError means that Keyward itself gave up on the database. Its text may be shown to a caller.
type busyError string

func (e busyError) Error() string { return string(e) }

const (
	errPoolInUse  busyError = "no connection to the database came free in time"
	errShareInUse busyError = "this consumer's other requests are using all of its share of the database"
	errRowInUse   busyError = "too many requests are waiting to change this license"
	errSilent     busyError = "the database has stopped answering"
	errStalled    busyError = "the database cannot commit, because its synchronous standby does not answer"
)

const unreachable = "the database cannot be reached"

func code(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// Violates reports whether err is a violation of the named constraint.
func Violates(err error, constraint string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.ConstraintName == constraint
}

// Unavailable reports whether err means that Postgres could not be used just
// now, as opposed to a mistake in a statement.
func Unavailable(err error) bool { return Trouble(err) != "" }

// Trouble says why Postgres could not be used just now, in words for a caller.
// It returns "" for any other error.
func Trouble(err error) string {
	if InDoubt(err) {
		return "the database did not confirm the change, so it may or may not take effect"
	}
	if busy, ok := errors.AsType[busyError](err); ok {
		return busy.Error()
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	switch state := code(err); {
	case state == deadlock, state == serializationFailure:
		return "the change collided with another one and was undone; send it again"
	case state == lockTimeout:
		return "another change held a lock for too long; send the request again"
	case state == readOnly:
		return "the database is read-only"
	case state == statementTimeout, state == idleTooLong:
		return "the work took too long, and the database ended it"
	case strings.HasPrefix(state, "53"):
		return "the database is out of connections, memory or disk"
	case !connecting && errors.Is(err, context.DeadlineExceeded):
		return "the database did not answer in time"
	case connecting, network, strings.HasPrefix(state, "08"), strings.HasPrefix(state, "40"), strings.HasPrefix(state, "57"),
		errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, pgconn.ErrConnClosed):
		return unreachable
	}
	return ""
}
