package apptest

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"keyward/internal/provider/operation"
)

// Moment is a point just before or just after an operation changes its state.
type Moment struct {
	state  operation.State
	stored bool
}

// Before is the moment when an operation's move to state is about to be stored.
func Before(state operation.State) Moment { return Moment{state: state} }

// After is the moment when Postgres has committed an operation's move to state.
func After(state operation.State) Moment { return Moment{state: state, stored: true} }

// Stall freezes the next operation on this replica that reaches the given moment, until wake is called
// or the test ends. To other replicas, this looks like a crash.
func (r *Replica) Stall(at Moment) (reached <-chan struct{}, wake func()) {
	s := &stall{at: at, reached: make(chan struct{}), woken: make(chan struct{})}
	r.stalls.next.Store(s)
	wake = sync.OnceFunc(func() { close(s.woken) })
	r.cluster.t.Cleanup(wake)
	return s.reached, wake
}

type stall struct {
	at             Moment
	reached, woken chan struct{}
}

func (s *stall) wait() {
	close(s.reached)
	<-s.woken
}

// stalls is a pgx tracer that blocks the statement that changes an operation's state. It recognizes
// the statement by the new state among its arguments.
type stalls struct {
	next atomic.Pointer[stall]
	// atCommit holds the stall of each connection whose transaction has stored the state.
	atCommit sync.Map
}

type stallKey struct{}

func (s *stalls) TraceQueryStart(ctx context.Context, conn *pgx.Conn, d pgx.TraceQueryStartData) context.Context {
	if due, ok := s.atCommit.Load(conn); ok && strings.HasSuffix(d.SQL, "COMMIT") {
		s.atCommit.Delete(conn)
		return context.WithValue(ctx, stallKey{}, due)
	}
	next := s.next.Load()
	if next == nil || !slices.Contains(d.Args, any(next.at.state)) || !s.next.CompareAndSwap(next, nil) {
		return ctx
	}
	if next.at.stored && conn.PgConn().TxStatus() == 'T' {
		s.atCommit.Store(conn, next)
		return ctx
	}
	if next.at.stored {
		return context.WithValue(ctx, stallKey{}, next)
	}
	next.wait()
	return ctx
}

func (*stalls) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	if s, ok := ctx.Value(stallKey{}).(*stall); ok {
		s.wait()
	}
}
