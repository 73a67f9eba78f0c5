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

// initOptions returns initdb's options, for a server that checks passwords by the given method.
func initOptions(auth string) []string {
	// With the C locale, lower() and ILIKE would handle only ASCII letters.
	locale := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		locale = "en_US.UTF-8"
	}
	return []string{"--username", superuser, "--auth", auth, "--encoding=UTF8", "--locale", locale, "--lc-messages=C"}
}

// initOnce creates an empty data directory unless there is one.
func (c *cluster) initOnce(ctx context.Context, initdb, logPath string, options []string) error {
	cmd := c.command(initdb, append(options, "--pgdata", c.childPath(stagingDir), "--pwfile", c.childPath(passwordFile))...)
	return c.createOnce(ctx, cmd, logPath, rand.Text())
}

// copyOnce is initOnce for a scratch server. It copies a data directory that is
// kept in the user's cache, which takes a fifth of initdb's time.
func (c *cluster) copyOnce(ctx context.Context, initdb, logPath string, options []string) error {
	path, err := templatePath(initdb, options)
	if err != nil {
		return err
	}
	template, err := openCluster(ctx, path)
	if err != nil {
		return err
	}
	defer template.close()
	if err := template.initOnce(ctx, initdb, logPath, options); err != nil {
		return err
	}
	password, err := os.ReadFile(template.path(passwordFile))
	if err != nil {
		return err
	}
	cmd := exec.Command("cp", "-Rp", template.path(dataDir), c.path(stagingDir))
	return c.createOnce(ctx, cmd, logPath, string(password))
}

// templatePath returns the cache directory that copyOnce copies from. The path differs for each build
// of Postgres and set of options. It also differs for each user, because sudo may keep HOME.
func templatePath(initdb string, options []string) (string, error) {
	build, err := os.Stat(initdb)
	if err != nil {
		return "", err
	}
	id := sha256.Sum256(fmt.Append(nil, initdb, build.ModTime().Unix(), options, os.Geteuid()))
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, fmt.Sprintf("keyward-scratch-%x", id[:8])), err
}
