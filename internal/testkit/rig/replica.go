package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"keyward/internal/app/devstack"
)

// ErrDown is the error of a replica that is not running.
var ErrDown = errors.New("the replica is down")

var (
	servingLine = regexp.MustCompile(`"msg":"serving","api":"(.+?)","ops":"(.+?)"`)
	peakRSSLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
)

// Replica is one `keyward serve`, through all its restarts.
type Replica struct {
	Name string

	rig    *Rig
	starts int
	live   atomic.Pointer[instance] // nil while it is down
}

// instance is one process of a replica. Each process takes new ports, because another program may have
// taken the previous ones.
type instance struct {
	devstack.Program
	process  *os.Process
	api, ops string
	frozen   atomic.Bool
}

// AddReplica starts a further replica, with overrides of the rig's settings.
func (r *Rig) AddReplica(ctx context.Context, overrides ...string) (*Replica, error) {
	replica := &Replica{Name: fmt.Sprintf("replica-%d", len(r.Replicas)+1), rig: r}
	if err := replica.Start(ctx, overrides...); err != nil {
		return nil, err
	}
	r.Replicas = append(r.Replicas, replica)
	return replica, nil
}

// Start brings back a replica that is down, and waits until it serves. The
// overrides hold for this start only.
func (r *Replica) Start(ctx context.Context, overrides ...string) error {
	if r.live.Load() != nil {
		return fmt.Errorf("%s is already running", r.Name)
	}
	r.starts++
	logPath := filepath.Join(r.rig.dir, fmt.Sprintf("%s.%d.log", r.Name, r.starts))
	cmd := exec.Command(r.rig.binary, "serve")
	cmd.Env = slices.Concat(r.rig.settings, overrides)
	program, err := devstack.StartProgram(ctx, cmd, logPath, `"msg":"serving"`)
	if err != nil {
		return fmt.Errorf("start %s: %w", r.Name, err)
	}
	log, err := os.ReadFile(filepath.Clean(logPath))
	addrs := servingLine.FindStringSubmatch(string(log))
	if addrs == nil {
		return errors.Join(fmt.Errorf("%s names no address", logPath), err, cmd.Process.Kill())
	}
	r.live.Store(&instance{Program: program, process: cmd.Process, api: "http://" + addrs[1], ops: "http://" + addrs[2]})
	return nil
}

// Kill ends the replica with SIGKILL. It fails if the process had already exited by itself.
func (r *Replica) Kill() error {
	err := r.stop(syscall.SIGKILL)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		return nil
	}
	return err
}

// Freeze stops the replica with SIGSTOP, and returns. SIGCONT follows after the pause.
func (r *Replica) Freeze(pause time.Duration) error {
	live := r.live.Load()
	if live == nil {
		return ErrDown
	}
	live.frozen.Store(true)
	time.AfterFunc(pause, func() {
		_ = live.process.Signal(syscall.SIGCONT) // fails only if it was killed meanwhile
		live.frozen.Store(false)
	})
	return live.process.Signal(syscall.SIGSTOP)
}

// Frozen reports whether a Freeze still holds.
func (r *Replica) Frozen() bool {
	live := r.live.Load()
	return live != nil && live.frozen.Load()
}

// Terminate sends SIGTERM and waits for the drain. It fails unless the exit is clean.
func (r *Replica) Terminate() error { return r.stop(syscall.SIGTERM) }

// Restart is Terminate, then Start.
func (r *Replica) Restart(ctx context.Context, overrides ...string) error {
	if err := r.Terminate(); err != nil {
		return err
	}
	return r.Start(ctx, overrides...)
}

func (r *Replica) stop(signal os.Signal) error {
	live := r.live.Load()
	if live == nil {
		return nil
	}
	defer r.live.Store(nil)
	err := live.process.Signal(signal)
	if err == nil {
		err = live.Wait()
	}
	if err != nil {
		return fmt.Errorf("stop %s: %w", r.Name, err)
	}
	return nil
}

// URL returns where the API is served, or "" while the replica is down.
func (r *Replica) URL() string {
	if live := r.live.Load(); live != nil {
		return live.api
	}
	return ""
}

// OpsURL is URL for the operator's port.
func (r *Replica) OpsURL() string {
	if live := r.live.Load(); live != nil {
		return live.ops
	}
	return ""
}

// PeakRSS returns the most bytes that have been resident since the replica last
// started. It works only on Linux.
func (r *Replica) PeakRSS() (int64, error) {
	live := r.live.Load()
	if live == nil {
		return 0, ErrDown
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", live.process.Pid))
	if err != nil {
		return 0, err
	}
	peak := peakRSSLine.FindSubmatch(status)
	if peak == nil {
		return 0, ErrDown
	}
	kib, err := strconv.ParseInt(string(peak[1]), 10, 64)
	return kib << 10, err
}
