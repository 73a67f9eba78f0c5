package devstack

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5"
)

const superuser = "postgres"

// Postgres is a private server whose data lives in a directory and survives restarts.
type Postgres struct {
	dir      string
	binDir   string
	durable  bool
	addr     string
	password string
	primary  *Postgres // nil unless it is a standby
	proc     *process  // nil while stopped
}

// StartPostgres starts a server on a free port, on the data in dir, which it
// creates on first use. It prefers installed binaries to downloading some.
func StartPostgres(ctx context.Context, dir string) (*Postgres, error) {
	return startPostgres(ctx, &Postgres{dir: dir, durable: true})
}

// StartScratchPostgres is [StartPostgres] for data that does not matter. It runs without
// fsync, and starts from a copy kept in the user's cache, so all such servers share a password.
func StartScratchPostgres(ctx context.Context, dir string) (*Postgres, error) {
	return startPostgres(ctx, &Postgres{dir: dir})
}

func startPostgres(ctx context.Context, p *Postgres) (*Postgres, error) {
	dir, err := filepath.Abs(p.dir)
	if err != nil {
		return nil, err
	}
	p.dir = dir
	binDir, err := postgresBinDir(ctx)
	if err != nil {
		return nil, err
	}
	p.binDir = binDir
	if err := startOnFreeAddr(ctx, &p.addr, p.Start); err != nil {
		return nil, err
	}
	return p, nil
}

// URL returns the superuser's URL for a database. "postgres" always exists.
func (p *Postgres) URL(database string) string { return p.URLAt(p.addr, database) }

// Addr returns the server's host:port.
func (p *Postgres) Addr() string { return p.addr }

// URLAt is URL for a host:port that leads to the server.
func (p *Postgres) URLAt(addr, database string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, p.password),
		Host:     addr,
		Path:     "/" + database,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// Bin returns the path of a program that came with the server, such as pg_dump.
func (p *Postgres) Bin(name string) string { return filepath.Join(p.binDir, name) }

// Start brings a stopped server back, on the same port and with the same data.
func (p *Postgres) Start(ctx context.Context) error {
	if p.proc != nil {
		return nil
	}
	if err := p.start(ctx); err != nil {
		return fmt.Errorf("start Postgres: %w", err)
	}
	return nil
}

func (p *Postgres) start(ctx context.Context) error {
	c, err := openCluster(ctx, filepath.Join(p.dir, "postgres"))
	if err != nil {
		return err
	}
	defer c.close()

	logPath := filepath.Join(p.dir, "postgres.log")
	var args []string
	switch {
	case p.primary != nil:
		args, err = p.prepareStandby(ctx, c, logPath)
	case p.durable:
		err = c.initOnce(ctx, p.Bin("initdb"), logPath, initOptions("scram-sha-256"))
	default:
		// Under the race detector, SCRAM costs more than all else that a test does.
		err = c.copyOnce(ctx, p.Bin("initdb"), logPath, initOptions("md5"))
	}
	if err != nil {
		return err
	}
	password, err := os.ReadFile(c.path(passwordFile))
	if err != nil {
		return err
	}
	// The password is set only once, so that URL may be called during a restart without a data race.
	if p.password == "" {
		p.password = string(password)
	}

	host, port, err := net.SplitHostPort(p.addr)
	if err != nil {
		return err
	}
	args = append(args,
		"-D", c.childPath(dataDir), "-h", host, "-p", port,
		"--unix_socket_directories=", // a socket's path is limited to about 100 bytes
	)
	if p.durable {
		args = append(args, "--max_connections=300")
	} else {
		// A test takes about 20 connections, and as many run at once as there are cores.
		args = append(args, "--max_connections=1000", "--fsync=off", "--full_page_writes=off", "--autovacuum=off", "--shared_buffers=32MB")
	}
	cmd := c.command(p.Bin("postgres"), args...)
	if p.primary != nil {
		cmd.Env = append(cmd.Env, "PGPASSWORD="+p.password) // an argument would show in ps
	}
	p.proc, err = serve(ctx, cmd, logPath, "database system is ready to accept")
	return err
}

// Crash kills the server with SIGKILL, so that the next Start has to replay its log.
func (p *Postgres) Crash() {
	if p.proc != nil {
		_ = p.proc.cmd.Process.Kill() // fails only if it has already exited
		<-p.proc.exited
		p.proc = nil
	}
}

// Freeze stops the server and all its processes with SIGSTOP, until thaw is called.
func (p *Postgres) Freeze(ctx context.Context) (thaw func(), err error) {
	conn, err := pgx.Connect(ctx, p.URL("postgres"))
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	pids := []int{p.proc.cmd.Process.Pid}
	signal := func(s syscall.Signal) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, s) // This fails only for a process that has exited.
		}
	}
	signal(syscall.SIGSTOP) // Stop the server first, so that it starts no more children.
	rows, _ := conn.Query(ctx, `SELECT pid FROM pg_stat_activity`)
	children, err := pgx.CollectRows(rows, pgx.RowTo[int])
	pids = append(pids, children...)
	if err != nil {
		signal(syscall.SIGCONT)
		return nil, err
	}
	signal(syscall.SIGSTOP)
	return func() { signal(syscall.SIGCONT) }, nil
}

// Stop drops all clients and shuts the server down. Stopping twice is harmless.
func (p *Postgres) Stop() error {
	if p.proc == nil {
		return nil
	}
	defer func() { p.proc = nil }()
	return p.proc.stop()
}
