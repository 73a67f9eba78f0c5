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

// maxAnswer is the most that is read of one answer.
const maxAnswer = 32 << 20

// Request is one HTTP request to a provider.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// Read takes a 2xx or 4xx answer, other than a 429 or a web page. A
	// *fault.Error from it is the provider's verdict; any other error means that
	// the body was not the provider's JSON.
	Read func(status int, body io.Reader) error
}

func newTransport(b policy.Budget) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: b.Connect}).DialContext,
		TLSHandshakeTimeout: b.Connect,
		MaxIdleConnsPerHost: 100,
		// Shorter than servers tend to wait: a POST that meets a closing connection
		// has an unknown outcome.
		IdleConnTimeout: 30 * time.Second,
	}
}

// observed is exchange, timed and traced. The span has no URL, which may hold a key.
func (g *Guard) observed(ctx context.Context, r Request) result {
	ctx, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("keyward").Start(ctx, g.name+" "+r.Method,
		trace.WithSpanKind(trace.SpanKindClient))
	defer span.End()
	start := time.Now()
	deadline, _ := ctx.Deadline()

	res := g.exchange(ctx, r)

	res.had, res.took = deadline.Sub(start), time.Since(start)
	stopwatch.Add(ctx, start)
	g.observer.Attempted(g.name, res.outcome, res.took)
	span.SetAttributes(attribute.String("keyward.outcome", string(res.outcome)))
	if res.outcome != Answered {
		span.SetStatus(codes.Error, res.err.Error())
	}
	return res
}

// exchange sends the request once. It uses the transport without a client, so
// no redirect is followed. No error that it returns holds the URL, which may
// have a license key in it.
func (g *Guard) exchange(ctx context.Context, r Request) result {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return result{outcome: Refused, err: fault.New(fault.ProviderError, "the address for %s is not a URL", g.name)}
	}
	req.Header = r.Header
	req.GetBody = nil // or net/http may resend a POST on its own
	if deadline, _ := ctx.Deadline(); len(r.Body) > 0 {
		req.Body = timelyBody{req.Body, deadline}
	}

	resp, err := g.transport.RoundTrip(req)
	switch {
	case err != nil && !connected.Load():
		return result{outcome: Unreachable, err: fault.New(fault.ProviderUnavailable, "could not connect to %s", g.name)}
	case err != nil:
		return g.interrupted(ctx)
	}
	defer resp.Body.Close()
	body := &watchedBody{Reader: io.LimitReader(resp.Body, maxAnswer)}
	res := g.judge(resp, bufio.NewReader(body), r.Read)
	if res.outcome == Broken && body.broke {
		return g.interrupted(ctx)
	}
	return res
}

func (g *Guard) interrupted(ctx context.Context) result {
	err := fault.New(fault.ProviderUnavailable, "the connection to %s broke", g.name)
	if ctx.Err() != nil {
		err = fault.New(fault.ProviderUnavailable, "%s did not answer in time", g.name)
	}
	return result{outcome: Interrupted, err: err, uncertain: true}
}

func (g *Guard) judge(resp *http.Response, body *bufio.Reader, read func(int, io.Reader) error) result {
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
	case isPage(body):
		return failed(Broken, " with a web page")
	}
	err := read(status, body)
	if _, verdict := errors.AsType[*fault.Error](err); err != nil && !verdict {
		return failed(Broken, " with a body that is not its JSON, or is over 32 MiB")
	}
	return result{outcome: Answered, err: err}
}

// isPage reports whether a body is markup, as from a proxy or a bot challenge.
func isPage(body *bufio.Reader) bool {
	start, _ := body.Peek(64)
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("<"))
}

// retryAfter reads a Retry-After header in either of its forms.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(strings.TrimSpace(header), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// watchedBody tells a connection that broke from a body that is wrong.
type watchedBody struct {
	io.Reader
	broke bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.broke = b.broke || (err != nil && !errors.Is(err, io.EOF))
	return n, err
}
