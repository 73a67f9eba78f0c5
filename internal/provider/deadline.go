package provider

import (
	"context"
	"io"
	"time"
)

// deadlineBody is a request body that cannot be read after its deadline.
//
// A write must not be sent late, because another replica may have taken it over. A context is not
// enough to prevent that: a process that resumes after being frozen runs for a while before its
// timers fire. So the body checks the clock itself, just as it is sent.
type deadlineBody struct {
	io.ReadCloser
	deadline time.Time
}

func (b deadlineBody) Read(p []byte) (int, error) {
	if time.Until(b.deadline) <= 0 {
		return 0, context.DeadlineExceeded
	}
	return b.ReadCloser.Read(p)
}
