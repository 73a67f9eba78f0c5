package provider

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"keyward/internal/fault"
	"keyward/internal/observe/stopwatch"
	"keyward/internal/provider/policy"
)

// maxResponseBytes is the most that is read of one response body.
const maxResponseBytes = 32 << 20

// Request is one HTTP request to a provider.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// Repeatable is set for a write that does no harm if it arrives twice. The guard then retries it
	// as it does a GET, whatever its method.
	Repeatable bool
	// Patience is how long the request may wait for a rate limit to let it through, as Retry-After
	// asks. Without it, a wait that the call's budget has no room for fails with provider_busy.
	Patience time.Duration
	// OnHeader, if it is set, gets the header of every response, even of a 429 or a 5xx.
	OnHeader func(http.Header)
	// Read decodes a 2xx or 4xx response. It is not called for a 429 or for an HTML page. It
	// returns a *fault.Error if the provider refused the request. Any other error means that the
	// body was not the provider's JSON.
	Read func(status int, body io.Reader) error
}

func newTransport(b policy.Budget) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: b.Connect}).DialContext,
		TLSHandshakeTimeout: b.Connect,
		MaxIdleConnsPerHost: 100,
		// A POST that is sent on a connection which the server is closing has an unknown outcome.
		// So idle connections are dropped sooner than servers usually drop them.
		IdleConnTimeout: 30 * time.Second,
	}
}

// tracedExchange calls exchange, and records its duration and a trace span. The URL may contain a
// license key, so it is left out of the span.
func (g *Guard) tracedExchange(ctx context.Context, r Request) result {
	ctx, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("keyward").Start(ctx, g.name+" "+r.Method,
		trace.WithSpanKind(trace.SpanKindClient))
	defer span.End()
	start := time.Now()
	deadline, _ := ctx.Deadline()

	res := g.exchange(ctx, r)

	res.allowed = deadline.Sub(start)
	res.took = time.Since(start)
	stopwatch.Add(ctx, start)
	g.observer.Attempted(g.name, res.outcome, res.took)
	span.SetAttributes(attribute.String("keyward.outcome", string(res.outcome)))
	if res.outcome != Answered {
		span.SetStatus(codes.Error, res.err.Error())
	}
	return res
}

// exchange sends the request once. It uses the transport without an http.Client, so no redirect is
// followed. The URL may contain a license key, so the errors that exchange returns never include
// it.
func (g *Guard) exchange(ctx context.Context, r Request) result {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return result{outcome: Refused, err: fault.New(fault.ProviderError, "the address for %s is not a URL", g.name)}
	}
	req.Header = r.Header
	// net/http may resend a POST by itself if it can get the body again.
	req.GetBody = nil
	if deadline, _ := ctx.Deadline(); len(r.Body) > 0 {
		req.Body = deadlineBody{req.Body, deadline}
	}

	resp, err := g.transport.RoundTrip(req)
	switch {
	case err != nil && !connected.Load():
		return result{outcome: Unreachable, err: fault.New(fault.ProviderUnavailable, "could not connect to %s", g.name)}
	case err != nil:
		return g.interrupted(ctx)
	}
	defer resp.Body.Close()
	if r.OnHeader != nil {
		r.OnHeader(resp.Header)
	}
	body := &watchedBody{Reader: io.LimitReader(resp.Body, maxResponseBytes)}
	res := g.classify(resp, bufio.NewReader(body), r.Read)
	if res.outcome == Broken && body.broke {
		return g.interrupted(ctx)
	}
	return res
}

// interrupted returns the result of an attempt that timed out or lost its connection. The provider
// may have received the request.
func (g *Guard) interrupted(ctx context.Context) result {
	err := fault.New(fault.ProviderUnavailable, "the connection to %s broke", g.name)
	if ctx.Err() != nil {
		err = fault.New(fault.ProviderUnavailable, "%s did not answer in time", g.name)
	}
	return result{outcome: Interrupted, err: err, uncertain: true}
}

// classify turns a response into a result. It calls read only if the body could be the provider's
// JSON.
func (g *Guard) classify(resp *http.Response, body *bufio.Reader, read func(int, io.Reader) error) result {
	status := resp.StatusCode
	wait := retryAfter(resp.Header.Get("Retry-After"))
	failed := func(o Outcome, what string) result {
		err := fault.New(fault.ProviderError, "%s answered %d%s", g.name, status, what).After(wait)
		return result{outcome: o, err: err, uncertain: status/100 != 4, retryAfter: wait}
	}
	switch {
	case status == http.StatusTooManyRequests:
		err := fault.New(fault.ProviderBusy, "%s is limiting this account's calls", g.name).After(wait)
		return result{outcome: Throttled, err: err, retryAfter: wait}
	case status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout:
		return failed(Overloaded, "")
	case status/100 != 2 && status/100 != 4:
		return failed(Broken, "")
	case isHTML(body):
		return failed(Broken, " with a web page")
	}
	err := read(status, body)
	if _, isRefusal := errors.AsType[*fault.Error](err); err != nil && !isRefusal {
		return failed(Broken, " with a body that is not its JSON, or is over 32 MiB")
	}
	return result{outcome: Answered, err: err}
}

// isHTML reports whether a body starts like a web page, such as a proxy's error page or a bot
// challenge.
func isHTML(body *bufio.Reader) bool {
	start, _ := body.Peek(64)
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("<"))
}

// retryAfter parses a Retry-After header, which is a number of seconds or a date. It returns 0 for
// anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(strings.TrimSpace(header), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// watchedBody remembers whether a read failed, so that a broken connection is not mistaken for a
// malformed body.
type watchedBody struct {
	io.Reader
	broke bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.broke = b.broke || (err != nil && !errors.Is(err, io.EOF))
	return n, err
}
