package postgres

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// Querier is a pool or a transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// maxTries bounds the repeats of a statement that lost a race under an isolation
// stricter than Keyward's. Such a statement has changed nothing.
const maxTries = 10

// isWrite reports whether a statement that runs outside a transaction commits a change.
func isWrite(sql string) bool {
	sql = strings.TrimSpace(sql)
	return strings.HasPrefix(sql, "INSERT") || strings.HasPrefix(sql, "UPDATE") || strings.HasPrefix(sql, "DELETE")
}

// borrowFor is borrow for one statement. A write is refused as a transaction would be.
func (p *Pool) borrowFor(ctx context.Context, sql string) (*loan, error) {
	if err := p.CheckCommits(); err != nil && isWrite(sql) {
		return nil, err
	}
	return p.borrow(ctx)
}

// failureOf returns the error of a statement that ran outside a transaction.
func failureOf(sql string, err error) error {
	if err != nil && isWrite(sql) {
		return markDoubt(err)
	}
	return err
}

// Exec runs a statement in a transaction of its own.
func (p *Pool) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	l, err := p.borrowFor(ctx, sql)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	defer l.end()
	for try := 1; ; try++ {
		tag, err := l.Exec(ctx, sql, args...)
		if code(err) != serializationFailure || try == maxTries {
			return tag, failureOf(sql, err)
		}
	}
}

// Query is Exec for a statement that returns rows. As in pgx, the rows hold any error too.
func (p *Pool) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	l, err := p.borrowFor(ctx, sql)
	if err != nil {
		return noRows{err}, err
	}
	for try := 1; ; try++ {
		found, _ := l.Query(ctx, sql, args...)
		if found.Next() {
			return &rows{Rows: found, loan: l, peeked: true}, nil
		}
		err := failureOf(sql, found.Err())
		if err == nil {
			l.end()
			return found, nil
		}
		if code(err) != serializationFailure || try == maxTries {
			l.end()
			return noRows{err}, err
		}
	}
}

// QueryRow is Query for at most one row.
func (p *Pool) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	found, _ := p.Query(ctx, sql, args...)
	return row{found}
}

// rows gives its connection back when it is closed.
type rows struct {
	pgx.Rows
	loan *loan
	// peeked is set while the first row has been read but not handed out.
	peeked bool
}

func (r *rows) Next() bool {
	more := r.peeked || r.Rows.Next()
	r.peeked = false
	if !more {
		r.Close()
	}
	return more
}

func (r *rows) Close() {
	r.Rows.Close()
	r.loan.end()
}

type row struct{ rows pgx.Rows }

func (r row) Scan(dest ...any) error {
	_, err := pgx.CollectOneRow(r.rows, func(found pgx.CollectableRow) (struct{}, error) { return struct{}{}, found.Scan(dest...) })
	return err
}

// noRows is the result of a statement that failed, or was never sent.
type noRows struct{ err error }

func (noRows) Close()                                       {}
func (r noRows) Err() error                                 { return r.err }
func (noRows) CommandTag() pgconn.CommandTag                { return pgconn.CommandTag{} }
func (noRows) FieldDescriptions() []pgconn.FieldDescription { return nil }
func (noRows) Next() bool                                   { return false }
func (r noRows) Scan(...any) error                          { return r.err }
func (r noRows) Values() ([]any, error)                     { return nil, r.err }
func (noRows) RawValues() [][]byte                          { return nil }
func (noRows) Conn() *pgx.Conn                              { return nil }
func (noRows) TypeMap() *pgtype.Map                         { return nil }
