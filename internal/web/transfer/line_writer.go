package transfer

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// keepAliveEvery is well below the minute after which proxies commonly drop a silent connection.
const keepAliveEvery = 10 * time.Second

// flusher is a writer that holds bytes back, as the body of an HTTP response does.
type flusher interface{ Flush() error }

type countingWriter struct {
	io.Writer
	written int
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.written += n
	return n, err
}

// lineWriter writes NDJSON.
type lineWriter struct {
	mu       sync.Mutex
	out      *countingWriter
	buffered *bufio.Writer
	enc      *jsontext.Encoder
	ended    bool
}

func newLineWriter(out io.Writer) *lineWriter {
	counted := &countingWriter{Writer: out}
	buffered := bufio.NewWriterSize(counted, writeBuffer)
	return &lineWriter{out: counted, buffered: buffered, enc: jsontext.NewEncoder(buffered, json.Deterministic(true))}
}

func writeLine[Line any](w *lineWriter, line Line) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return json.MarshalEncode(w.enc, line)
}

// end writes the closing line, which nothing may follow.
func (w *lineWriter) end(line frameOut) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	if err := json.MarshalEncode(w.enc, line); err != nil {
		return err
	}
	return w.buffered.Flush()
}

// keepAlive sends something every few seconds until stop is called, so that the connection outlasts a provider
// that is slow to read. The context that it returns ends if the reader has gone.
func (w *lineWriter) keepAlive(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		defer cancel()
		ticker := time.NewTicker(keepAliveEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				if w.push() != nil {
					return
				}
			}
		}
	})
	return ctx, func() {
		cancel()
		running.Wait()
	}
}

// push sends the lines that wait. If there are none it sends a space, which JSON allows before the next line.
func (w *lineWriter) push() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.buffered.Buffered() == 0 && !w.ended {
		_ = w.buffered.WriteByte(' ') // The writer keeps its error for Flush.
	}
	if err := w.buffered.Flush(); err != nil {
		return err
	}
	if out, ok := w.out.Writer.(flusher); ok {
		return out.Flush()
	}
	return nil
}
