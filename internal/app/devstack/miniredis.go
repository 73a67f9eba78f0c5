package devstack

import (
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// expiryTick is how far a key's expiry in miniredis may be from its TTL.
const expiryTick = 50 * time.Millisecond

// startMiniredis serves miniredis on addr. Keys in miniredis expire only when its clock is advanced,
// so a goroutine keeps advancing it.
func startMiniredis(addr string) (stop func() error, err error) {
	server := miniredis.NewMiniRedis()
	if err := server.StartAddr(addr); err != nil {
		return nil, err
	}
	var clock sync.WaitGroup
	done := make(chan struct{})
	clock.Go(func() {
		for last := time.Now(); ; {
			select {
			case <-done:
				return
			case now := <-time.After(expiryTick):
				server.FastForward(now.Sub(last))
				last = now
			}
		}
	})
	return func() error {
		close(done)
		clock.Wait()
		server.Close()
		return nil
	}, nil
}
