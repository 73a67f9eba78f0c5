package devstack

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

// postgresGlobs match where packages put a server that is not on PATH.
var postgresGlobs = []string{
	"/usr/lib/postgresql/[1-9][0-9]/bin/postgres", // Debian, Ubuntu
	"/opt/homebrew/opt/postgresql*/bin/postgres",  // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin/postgres",     // Homebrew on Intel
}

// rootCacheDir is where root downloads Postgres to, because the unprivileged account that runs
// Postgres cannot enter root's home.
const rootCacheDir = "/var/cache/keyward-postgres"

// postgresBinDir returns a directory that holds postgres and initdb.
func postgresBinDir(ctx context.Context) (string, error) {
	if dir, ok := installedPostgres(); ok {
		return dir, nil
	}
	dir, err := downloadPostgres(ctx)
	if err != nil {
		return "", fmt.Errorf("no Postgres is installed (run `sudo apt-get install postgresql` "+
			"or `brew install postgresql@17`), and downloading one failed: %w", err)
	}
	return dir, nil
}

// installedPostgres prefers the server on PATH, then the newest.
func installedPostgres() (binDir string, ok bool) {
	var servers []string
	if path, err := exec.LookPath("postgres"); err == nil {
		servers = append(servers, path)
	}
	for _, glob := range postgresGlobs {
		matches, _ := filepath.Glob(glob) // fails only on a malformed pattern
		slices.Reverse(matches)
		servers = append(servers, matches...)
	}
	for _, server := range servers {
		server, err := filepath.EvalSymlinks(server)
		if err != nil {
			continue
		}
		dir := filepath.Dir(server)
		if _, err := exec.LookPath(filepath.Join(dir, "initdb")); err == nil {
			return dir, true
		}
	}
	return "", false
}

// downloadPostgres fetches a checksummed release, once for each user.
func downloadPostgres(ctx context.Context) (binDir string, err error) {
	var provider embeddedpostgres.DownloadProvider
	root := os.Geteuid() == 0
	if root {
		provider.CacheDir = rootCacheDir
	}
	install, err := provider.Acquire(ctx, embeddedpostgres.BinaryRequest{
		Version: embeddedpostgres.V17, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH,
	})
	if err != nil {
		return "", err
	}
	// The lease guards only against pruning the cache, which we never do.
	if err := install.Release(); err != nil {
		return "", err
	}
	if root {
		err = openDirectories(rootCacheDir)
	}
	return filepath.Join(install.Dir, "bin"), err
}

// openDirectories lets every account enter the directories of a tree.
func openDirectories(tree string) error {
	return filepath.WalkDir(tree, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			return err
		}
		return os.Chmod(path, 0o755) //nolint:gosec // Public binaries, in a tree that only root can write.
	})
}
