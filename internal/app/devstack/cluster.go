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

// A cluster is the directory that holds a Postgres server's files. Every Postgres process inherits the
// directory as an open, locked file descriptor, for two reasons. First, the lock lasts until the last
// process exits, so a new start can wait for a server that is still shutting down after its parent
// died. Second, on Linux the descriptor lets an unprivileged account reach the directory even if it
// cannot enter a parent directory, such as /root.
type cluster struct {
	dir   *os.File
	owner *syscall.Credential // It is nil unless this process is root, since Postgres refuses to run as root.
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

// close closes this process's descriptor. Child processes that inherited it keep the lock.
func (c *cluster) close() { _ = c.dir.Close() }

// path returns the path of an entry in the directory, for use by this process.
func (c *cluster) path(name string) string { return filepath.Join(c.dir.Name(), name) }

// childPath returns the path of an entry in the directory, for use by a process that command made.
func (c *cluster) childPath(name string) string {
	if c.owner != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3/" + name
	}
	return c.path(name)
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"} // The user's PG* settings are left out.
	cmd.ExtraFiles = []*os.File{c.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner}
	return cmd
}

// chown gives a file to the account that the servers run as.
func (c *cluster) chown(path string) error {
	if c.owner == nil {
		return nil
	}
	return os.Lchown(path, int(c.owner.Uid), int(c.owner.Gid))
}

// chownDir gives the cluster's directory to the account that the servers run as.
func (c *cluster) chownDir() error {
	if c.owner == nil {
		return nil
	}
	return c.dir.Chown(int(c.owner.Uid), int(c.owner.Gid))
}

// createOnce creates the data directory unless it exists. An interrupted attempt must not look like a
// finished one, so cmd fills stagingDir, which is then renamed.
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
	if err := errors.Join(c.chown(c.path(passwordFile)), c.chownDir()); err != nil {
		return err
	}
	if err := run(ctx, cmd, logPath); err != nil {
		return err
	}
	return os.Rename(c.path(stagingDir), c.path(dataDir))
}
