package devstack

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// ErrLocked reports that another process is using a directory.
var ErrLocked = errors.New("in use by another keyward process")

// Lock creates dir if need be and claims it until unlock is called or the
// process dies. It fails at once, with [ErrLocked], if dir is already claimed.
func Lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	locked, err := tryLock(f)
	if !locked {
		_ = f.Close()
		if err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s is %w: stop that one, or choose another directory", dir, ErrLocked)
	}
	return sync.OnceFunc(func() {
		// A child process shares the descriptor between fork and exec, and would keep the lock after a mere
		// close. So unlock explicitly.
		_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
		_ = f.Close()
	}), nil
}

// tryLock takes an exclusive flock on f, unless someone else holds one.
func tryLock(f *os.File) (bool, error) {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
		return false, fmt.Errorf("lock %s: %w", f.Name(), err)
	}
	return err == nil, nil
}
