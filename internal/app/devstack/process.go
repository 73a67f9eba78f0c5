package devstack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// The timeouts are long, because Postgres may have a log to replay or a checkpoint to write.
	startTimeout = 60 * time.Second
	stopTimeout  = 30 * time.Second

	pollInterval = 5 * time.Millisecond
)

// watchdogScript interrupts its process group once its standard input closes. The kernel closes that
// pipe however this process dies. Unlike a parent-death signal, the script works on macOS too, and it
// names no pid that could have been reused.
const watchdogScript = `trap '' HUP; read -r _; kill -INT 0`

// A process is a child that cannot outlive us.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	err     error // valid once exited is closed
}

// spawn starts cmd in a watchdog's process group. Its output replaces logPath.
func spawn(cmd *exec.Cmd, logPath string) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The pipe stays open for as long as watchdog has not been waited for.
	if _, err := watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	stopWatchdog := func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}

	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pgid = watchdog.Process.Pid
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		stopWatchdog()
		return nil, err
	}

	p := &process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		p.err = cmd.Wait()
		stopWatchdog()
	}()
	return p, nil
}

// run runs cmd to its end, or until ctx is done.
func run(ctx context.Context, cmd *exec.Cmd, logPath string) error {
	p, err := spawn(cmd, logPath)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return errors.Join(ctx.Err(), p.stop())
	case <-p.exited:
		if p.err != nil {
			return p.failure()
		}
		return nil
	}
}

// serve starts a server and waits for it to log readyLine. Dialing the port would prove nothing,
// because another program may have taken the port and would answer too.
func serve(ctx context.Context, cmd *exec.Cmd, logPath, readyLine string) (*process, error) {
	p, err := spawn(cmd, logPath)
	if err != nil {
		return nil, err
	}
	err = poll(ctx, func() (bool, error) {
		select {
		case <-p.exited:
			return false, p.failure()
		default:
			log, err := os.ReadFile(logPath)
			return bytes.Contains(log, []byte(readyLine)), err
		}
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w (log: %s)", err, logPath), p.stop())
	}
	return p, nil
}

// stop interrupts the process and waits for it, killing it if it lingers. Both
// servers take SIGINT to mean: drop the clients and shut down cleanly.
func (p *process) stop() error {
	_ = p.cmd.Process.Signal(os.Interrupt) // fails only if it has already exited
	select {
	case <-p.exited:
		return nil
	case <-time.After(stopTimeout):
		_ = p.cmd.Process.Kill()
		<-p.exited
		return fmt.Errorf("killed %s, which did not stop within %s", p.name(), stopTimeout)
	}
}

// failure returns the error for an unexpected exit, with the process's log.
func (p *process) failure() error {
	log, _ := os.ReadFile(p.logPath)
	err := fmt.Errorf("%s ended with %s:\n%s", p.name(), p.cmd.ProcessState, bytes.TrimSpace(log))
	if bytes.Contains(log, []byte("Address already in use")) {
		return fmt.Errorf("%w: %w", errAddrInUse, err)
	}
	return err
}

func (p *process) name() string { return filepath.Base(p.cmd.Path) }

// poll calls done until it reports true or fails, for at most startTimeout.
func poll(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
