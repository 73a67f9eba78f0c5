package devstack

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// initOnce creates an empty data directory unless there is one.
func (c *cluster) initOnce(ctx context.Context, initdb, logPath string, options ...string) error {
	// Plain C would leave lower() and ILIKE ignorant of anything beyond ASCII.
	locale := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		locale = "en_US.UTF-8"
	}
	cmd := c.command(initdb, append(options,
		"--pgdata", c.childPath(stagingDir),
		"--username", superuser, "--pwfile", c.childPath(passwordFile),
		"--encoding=UTF8", "--locale", locale, "--lc-messages=C",
	)...)
	return c.createOnce(ctx, cmd, logPath, rand.Text())
}

// copyOnce is initOnce for a scratch server. It copies a data directory that is
// kept in the user's cache, which takes a fifth of initdb's time.
func (c *cluster) copyOnce(ctx context.Context, initdb, logPath string) error {
	path, err := originalPath(initdb)
	if err != nil {
		return err
	}
	original, err := openCluster(ctx, path)
	if err != nil {
		return err
	}
	defer original.close()
	// Under the race detector, SCRAM costs more than all else that a test does.
	if err := original.initOnce(ctx, initdb, logPath, "--auth=md5"); err != nil {
		return err
	}
	password, err := os.ReadFile(original.path(passwordFile))
	if err != nil {
		return err
	}
	cmd := exec.Command("cp", "-Rp", original.path(dataDir), c.path(stagingDir))
	return c.createOnce(ctx, cmd, logPath, string(password))
}

// originalPath differs for each build of Postgres.
func originalPath(initdb string) (string, error) {
	build, err := os.Stat(initdb)
	if err != nil {
		return "", err
	}
	id := sha256.Sum256(fmt.Append(nil, initdb, build.ModTime().Unix()))
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "keyward", fmt.Sprintf("scratch-%x", id[:8])), err
}
