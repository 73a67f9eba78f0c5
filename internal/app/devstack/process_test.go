package devstack_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"keyward/internal/app/devstack"
)

const (
	patience = 30 * time.Second

	// parentDirEnv turns the test binary into a parent of servers, for a test to kill.
	parentDirEnv = "DEVSTACK_TEST_PARENT_DIR"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentDirEnv); dir != "" {
		if err := beParent(context.Background(), dir); err != nil {
			log.Fatal(err)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// beParent starts both servers, prints their addresses, and lives until its input closes.
func beParent(ctx context.Context, dir string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if _, err := devstack.Lock(dir); err != nil {
		return err
	}
	pg, err := devstack.StartScratchPostgres(ctx, dir)
	if err != nil {
		return err
	}
	redis, err := devstack.StartRedis(ctx, dir)
	if err != nil {
		return err
	}
	fmt.Println(pg.URL("postgres"), redis.Addr())
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func TestServersSurviveCtrlCButNotTheirParent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	self, err := os.Executable()
	require.NoError(t, err)
	parent := exec.CommandContext(t.Context(), self)
	parent.Env = append(os.Environ(), parentDirEnv+"="+dir)
	parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	parent.Stderr = os.Stderr
	_, err = parent.StdinPipe()
	require.NoError(t, err)
	stdout, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())

	var postgresURL, redisAddr string
	_, err = fmt.Fscan(stdout, &postgresURL, &redisAddr)
	require.NoError(t, err)

	// A terminal sends Ctrl-C to the whole foreground process group.
	require.NoError(t, syscall.Kill(-parent.Process.Pid, syscall.SIGINT))
	execute(t, postgresURL, "CREATE TABLE kept AS SELECT 'yes' AS v")
	require.True(t, listening(redisAddr))

	require.NoError(t, parent.Process.Kill())
	require.ErrorContains(t, parent.Wait(), "killed")

	unlock, err := devstack.Lock(dir)
	require.NoError(t, err)
	defer unlock()
	assert.Equal(t, "yes", query(t, startPostgres(t, dir).URL("postgres"), "SELECT v FROM kept"))
	assert.Eventually(t, func() bool { return !listening(redisAddr) }, patience, 10*time.Millisecond)
}

func listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}
