package devstack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5"
)

// poolerConfig gives consecutive transactions different server connections, so that code which relies
// on session state fails early.
const poolerConfig = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = md5
auth_file = %s
pool_mode = transaction
server_round_robin = 1
server_login_retry = 1
max_client_conn = 300
`

// Pooler is a private PgBouncer in transaction mode.
type Pooler struct {
	postgres *Postgres
	addr     string
	proc     *process
}

// StartPooler starts pgbouncer in front of p, on a free port, with its files in dir.
func (p *Postgres) StartPooler(ctx context.Context, dir string) (*Pooler, error) {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer") // on Debian, only root's PATH has it
	}
	if err != nil {
		return nil, errors.New("pgbouncer is not installed: run `sudo apt-get install pgbouncer` or `brew install pgbouncer`")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	b := &Pooler{postgres: p}
	if err := startOnFreeAddr(ctx, &b.addr, func(ctx context.Context) error { return b.start(ctx, program, dir) }); err != nil {
		return nil, fmt.Errorf("start PgBouncer: %w", err)
	}
	return b, nil
}

func (b *Pooler) start(ctx context.Context, program, dir string) error {
	c, err := openCluster(ctx, filepath.Join(dir, "pgbouncer"))
	if err != nil {
		return err
	}
	defer c.close()
	const config, users = "pgbouncer.ini", "users"
	serverHost, serverPort, serverErr := net.SplitHostPort(b.postgres.addr)
	host, port, err := net.SplitHostPort(b.addr)
	err = errors.Join(serverErr, err,
		os.WriteFile(c.path(config), fmt.Appendf(nil, poolerConfig, serverHost, serverPort, host, port, c.childPath(users)), 0o600),
		os.WriteFile(c.path(users), fmt.Appendf(nil, "%q %q\n", superuser, b.postgres.password), 0o600),
		c.chown(c.path(config)), c.chown(c.path(users)), c.chownDir())
	if err != nil {
		return err
	}
	b.proc, err = serve(ctx, c.command(program, c.childPath(config)), filepath.Join(dir, "pgbouncer.log"), "process up")
	return err
}

// URL returns the superuser's URL for a database, with the setting that pgx needs
// behind a pooler.
func (b *Pooler) URL(database string) string {
	return b.postgres.URLAt(b.addr, database) + "&default_query_exec_mode=cache_describe"
}

// Await returns once the pooler serves again. After Postgres was away, that takes a moment.
func (b *Pooler) Await(ctx context.Context) error {
	return poll(ctx, func() (bool, error) {
		conn, err := pgx.Connect(ctx, b.URL("postgres"))
		if err == nil {
			err = errors.Join(conn.Ping(ctx), conn.Close(ctx))
		}
		return err == nil, nil
	})
}

// Stop waits for the transactions under way, and ends the pooler.
func (b *Pooler) Stop() error { return b.proc.stop() }
