package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"keyward/internal/app/devstack"
)

// serveBare runs the fastest Go server that Keyward can be compared with: net/http sending a fixed
// body.
func serveBare(file string) error {
	body, err := os.ReadFile(filepath.Clean(file))
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp", os.Getenv("HTTP_ADDR"))
	if err != nil {
		return err
	}
	fmt.Println("listening")
	length := strconv.Itoa(len(body))
	return http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { //nolint:gosec // timeouts would cost time
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", length)
		_, _ = w.Write(body)
	}))
}

// bare starts a process that answers every request with the body that Keyward returns for l's first
// request.
func (b *bench) bare(ctx context.Context, l load) (load, error) {
	body, err := fetch(ctx, l.url, l.requests[0])
	if err != nil {
		return l, err
	}
	file := filepath.Join(b.dir, "answer.json")
	if err := os.WriteFile(file, body, 0o600); err != nil {
		return l, err
	}
	self, err := os.Executable()
	if err != nil {
		return l, err
	}
	addr, err := devstack.FreeAddr()
	if err != nil {
		return l, err
	}
	cmd := exec.Command(self, "-bare", file)
	cmd.Env = []string{"HTTP_ADDR=" + addr}
	name := fmt.Sprintf("bare net/http, %d bytes", len(body))
	return load{name: name, url: "http://" + addr, requests: l.requests}, b.start(ctx, cmd, "listening")
}

const nginxConfig = `
daemon off; worker_processes auto; pid nginx.pid; error_log stderr notice;
events {}
http {
  access_log off; keepalive_requests 100000000;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  proxy_cache_path cache keys_zone=lists:1m;
  limit_req_zone $http_authorization zone=tokens:1m rate=1000000r/s;
  server {
    listen %s;
    location / {
      limit_req zone=tokens burst=1000000 nodelay;
      proxy_cache lists; proxy_cache_key $http_authorization$request_uri; proxy_cache_valid 60s;
      proxy_pass %s;
    }
  }
}`

// nginx starts a caching proxy, which an operator might put in front of a provider instead of Keyward.
func (b *bench) nginx(ctx context.Context, upstream load) (load, error) {
	// When root starts nginx, its workers run as the user nobody, who must be able to reach the cache
	// directory.
	if err := os.Chmod(b.dir, 0o711); err != nil { //nolint:gosec // see above
		return load{}, err
	}
	addr, err := devstack.FreeAddr()
	if err != nil {
		return load{}, err
	}
	config := filepath.Join(b.dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, addr, upstream.url), 0o600); err != nil {
		return load{}, err
	}
	cmd := exec.Command("nginx", "-p", b.dir, "-c", config, "-e", "stderr")
	return load{name: "nginx proxy_cache", url: "http://" + addr, requests: upstream.requests}, b.start(ctx, cmd, "start worker process ")
}

// start runs a server until the scenario ends.
func (b *bench) start(ctx context.Context, cmd *exec.Cmd, readyLine string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	program, err := devstack.StartProgram(ctx, cmd, filepath.Join(b.dir, filepath.Base(cmd.Path)+".log"), readyLine)
	if err != nil {
		return err
	}
	b.cleanups = append(b.cleanups, func() error {
		err := cmd.Process.Signal(syscall.SIGTERM)
		_ = program.Wait() // Its error only reports the signal.
		return err
	})
	return nil
}
