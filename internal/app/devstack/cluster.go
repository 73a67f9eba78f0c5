package devstack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// The entries of a cluster's directory.
const (
	dataDir      = "data"
	stagingDir   = "data.new"
	passwordFile = "password"
)

// A cluster is the directory that holds a Postgres server's files. Every
// Postgres process inherits it as an open, locked descriptor, which does two
// jobs. The lock lasts until the last of them exits, so the next start can wait
// for a dead parent's server to finish shutting down. And on Linux the
// descriptor is a way in for an account that cannot traverse the parents, such
// as /root.
type cluster struct {
	dir   *os.File
	owner *syscall.Credential // nil unless we are root, as which Postgres will not run
}

func openCluster(ctx context.Context, path string) (*cluster, error) {
	owner, err := unprivilegedAccount()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	c := &cluster{dir: dir, owner: owner}
	if err := poll(ctx, func() (bool, error) { return tryLock(dir) }); err != nil {
		c.close()
		return nil, fmt.Errorf("wait for the server that is using %s to stop: %w", path, err)
	}
	return c, nil
}

// close leaves the lock to the children.
func (c *cluster) close() { _ = c.dir.Close() }

// path is how we reach an entry of the directory.
func (c *cluster) path(name string) string { return filepath.Join(c.dir.Name(), name) }

// childPath is how a process made by command reaches it.
func (c *cluster) childPath(name string) string {
	if c.owner != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3/" + name
	}
	return c.path(name)
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"} // and none of the user's PG* settings
	cmd.ExtraFiles = []*os.File{c.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner}
	return cmd
}

// give hands a file to the account that the servers run as.
func (c *cluster) give(path string) error {
	if c.owner == nil {
		return nil
	}
	return os.Lchown(path, int(c.owner.Uid), int(c.owner.Gid))
}

// giveDir is give for the directory itself.
func (c *cluster) giveDir() error {
	if c.owner == nil {
		return nil
	}
	return c.dir.Chown(int(c.owner.Uid), int(c.owner.Gid))
}

// createOnce has cmd fill stagingDir, unless the data directory exists. That appears
// by a rename, so an interrupted attempt is never taken for a finished one.
func (c *cluster) createOnce(ctx context.Context, cmd *exec.Cmd, logPath, password string) error {
	if _, err := os.Stat(c.path(dataDir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(os.RemoveAll(c.path(stagingDir)), os.RemoveAll(c.path(passwordFile))); err != nil {
		return err
	}
	if err := os.WriteFile(c.path(passwordFile), []byte(password), 0o600); err != nil { //nolint:gosec // the password is the content, not the path
		return err
	}
	if err := errors.Join(c.give(c.path(passwordFile)), c.giveDir()); err != nil {
		return err
	}
	if err := run(ctx, cmd, logPath); err != nil {
		return err
	}
	return os.Rename(c.path(stagingDir), c.path(dataDir))
}
