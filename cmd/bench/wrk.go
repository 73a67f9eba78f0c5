package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// load is a list of requests that wrk sends to one server, over and over.
type load struct {
	name string
	url  string
	// opsURL is set if the server is Keyward.
	opsURL   string
	requests []request
}

type request struct{ path, token, body string }

func (r request) String() string {
	head := r.path + " HTTP/1.1\r\nHost: bench\r\n"
	if r.token != "" {
		head += "Authorization: Bearer " + r.token + "\r\n"
	}
	if r.body != "" {
		return fmt.Sprintf("POST %sContent-Length: %d\r\n\r\n%s", head, len(r.body), r.body)
	}
	return "GET " + head + "\r\n"
}

// sample is one measurement.
type sample struct {
	rate     float64
	p50, p99 time.Duration
}

// reportScript makes wrk end with a line of figures. cycleScript makes wrk cycle through the requests
// in a file, starting at a random one. A load of a single GET runs without cycleScript, which would
// slow wrk down and make every ratio look better than it is.
const (
	reportScript = `
function done(run, latency)
  local e = run.errors
  print(string.format("figures %d %d %d %d %d", run.requests, run.duration,
    latency:percentile(50), latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end`
	cycleScript = `
local requests, at = {}, 0
function init(args)
  for r in io.open(args[1]):read("*a"):gmatch("[^|]+") do requests[#requests + 1] = r end
  math.randomseed(os.time())
  at = math.random(#requests)
end
function request()
  at = at % #requests + 1
  return requests[at]
end`
)

func (b *bench) wrk(ctx context.Context, l load, length time.Duration) (sample, error) {
	scriptPath := filepath.Join(b.dir, "wrk.lua")
	requestsPath := filepath.Join(b.dir, "requests")
	args := []string{"-t1", "-c64", "--timeout=10s", fmt.Sprintf("-d%.0fs", length.Seconds()), "-s", scriptPath}
	script := reportScript
	if first := l.requests[0]; len(l.requests) == 1 && first.body == "" {
		args = append(args, "-H", "Authorization: Bearer "+first.token, l.url+first.path)
	} else {
		var all strings.Builder
		for _, r := range l.requests {
			all.WriteString(r.String() + "|")
		}
		if err := os.WriteFile(requestsPath, []byte(all.String()), 0o600); err != nil {
			return sample{}, err
		}
		script += cycleScript
		args = append(args, l.url, "--", requestsPath)
	}
	if err := os.WriteFile(scriptPath, []byte(script), 0o600); err != nil {
		return sample{}, err
	}
	out, err := exec.CommandContext(ctx, "wrk", args...).CombinedOutput()
	if err != nil {
		return sample{}, fmt.Errorf("wrk: %w: %s", err, out)
	}

	var count, micros, p50, p99, failures int64
	_, figures, _ := bytes.Cut(out, []byte("figures"))
	if _, err := fmt.Sscan(string(figures), &count, &micros, &p50, &p99, &failures); err != nil || failures > 0 {
		return sample{}, fmt.Errorf("%s: not every request succeeded:\n%s", l.name, out)
	}
	return sample{
		rate: float64(count) / float64(micros) * 1e6,
		p50:  time.Duration(p50) * time.Microsecond,
		p99:  time.Duration(p99) * time.Microsecond,
	}, nil
}
