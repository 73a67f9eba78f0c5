package provider

import (
	"context"
	"io"
	"time"
)

// timelyBody reads the clock in the last moment before a write leaves. A process that
// wakes from a freeze runs for a while before its timers do, so no context would stop it.
type timelyBody struct {
	io.ReadCloser
	deadline time.Time
}

func (b timelyBody) Read(p []byte) (int, error) {
	if time.Until(b.deadline) <= 0 {
		return 0, context.DeadlineExceeded
	}
	return b.ReadCloser.Read(p)
}
