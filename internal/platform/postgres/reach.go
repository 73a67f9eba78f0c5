package postgres

import (
	"context"
	"sync/atomic"
	"time"
)

// WatchEvery is how often Watch should run.
const WatchEvery = 250 * time.Millisecond

// reachability remembers that the server has stopped answering, so that callers fail at once and
// do not each wait for a timeout. A server that refuses connections needs no such help, because a
// refusal is immediate.
type reachability struct{ current atomic.Pointer[uptime] }

// uptime is a period during which the server answers. Its context is canceled when the period
// ends.
type uptime struct {
	context.Context
	end context.CancelFunc
}

func newReachability() *reachability {
	r := &reachability{}
	r.noteAnswer()
	return r
}

func (r *reachability) silent() bool { return r.current.Load().Err() != nil }

func (r *reachability) noteAnswer() {
	if last := r.current.Load(); last == nil || last.Err() != nil {
		ctx, end := context.WithCancel(context.Background())
		r.current.CompareAndSwap(last, &uptime{ctx, end})
	}
}

// Watch finds out whether the server has fallen silent, sooner than a statement's
// timeout would. Until it answers again, statements fail at once.
//
// Watch also looks for a commit, of any replica, that has waited long for a
// synchronous standby. Replicas commit every second, so there is such a commit for
// as long as the standby is gone. Until then, writes fail at once.
func (db *DB) Watch(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, db.timeout/2)
	defer cancel()
	var stalled bool
	err := db.probe.conns.QueryRow(limited, `SELECT EXISTS (SELECT FROM pg_stat_activity
		WHERE datname = current_database() AND wait_event = 'SyncRep' AND query = $1 AND query_start < now() - $2::interval)`,
		commitSQL, db.timeout/2).Scan(&stalled)
	db.stalled.Store(stalled)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		db.reach.current.Load().end()
		return errSilent
	}
	db.reach.noteAnswer()
	return nil
}
