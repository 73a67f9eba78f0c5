package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Begin starts a transaction at the isolation that Keyward's locking relies on,
// whatever the server's default.
func (p *Pool) Begin(ctx context.Context) (pgx.Tx, error) {
	if err := p.CheckCommits(); err != nil {
		return nil, err
	}
	l, err := p.borrow(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := l.BeginTx(ctx, p.begin)
	if err != nil {
		l.end()
		return nil, err
	}
	return transaction{Tx: tx, loan: l}, nil
}

// transaction gives its connection back when it ends.
type transaction struct {
	pgx.Tx
	loan *loan
}

func (t transaction) Commit(ctx context.Context) error {
	if t.loan.ended() {
		return pgx.ErrTxClosed
	}
	defer t.loan.end()
	return t.loan.pool.db.commit(ctx, t.Tx)
}

func (t transaction) Rollback(ctx context.Context) error {
	defer t.loan.end()
	return t.Tx.Rollback(ctx)
}

// InTurn runs a transaction that will lock the named row. This replica's other transactions for
// the same row queue here first, so that they hold no connection while they wait.
func (p *Pool) InTurn(ctx context.Context, row string, do func(pgx.Tx) error) error {
	waiting, cancel := context.WithTimeout(ctx, 3*p.timeout)
	defer cancel()
	leave, ok := p.rows.Take(waiting, row)
	if !ok {
		return gaveUp(ctx, errRowInUse)
	}
	defer leave()
	return pgx.BeginFunc(ctx, p, do)
}
