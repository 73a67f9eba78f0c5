package postgres

import (
	"context"
	"sync/atomic"
	"time"
)

// WatchEvery is how often Watch should run.
const WatchEvery = 250 * time.Millisecond

// reach keeps callers from each waiting out a server that has fallen silent. One
// that refuses connections needs none of this: it costs no wait.
type reach struct{ current atomic.Pointer[spell] }

// spell is a time in which the server answers. Its context ends with it.
type spell struct {
	context.Context
	end context.CancelFunc
}

func newReach() *reach {
	r := &reach{}
	r.heard()
	return r
}

func (r *reach) silent() bool { return r.current.Load().Err() != nil }

func (r *reach) heard() {
	if last := r.current.Load(); last == nil || last.Err() != nil {
		ctx, end := context.WithCancel(context.Background())
		r.current.CompareAndSwap(last, &spell{ctx, end})
	}
}

// Watch finds out whether the server has fallen silent, sooner than a statement's
// timeout would. Until it answers again, statements fail at once.
func (db *DB) Watch(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, db.timeout/2)
	defer cancel()
	err := db.probe.conns.Ping(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		db.reach.current.Load().end()
		return errSilent
	}
	db.reach.heard()
	return nil
}
