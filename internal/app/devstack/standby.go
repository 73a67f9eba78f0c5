package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
)

// StartStandby starts a copy of p on a free port, with its data in dir. It streams
// p's changes, which p does not wait for until [Postgres.MakeSynchronous].
func (p *Postgres) StartStandby(ctx context.Context, dir string) (*Postgres, error) {
	// Keep enough of the write-ahead log for a stopped server to catch up. The standby inherits the
	// setting.
	if err := p.set(ctx, "wal_keep_size", "1GB"); err != nil {
		return nil, err
	}
	standby, err := startPostgres(ctx, &Postgres{dir: dir, durable: p.durable, primary: p})
	if err != nil {
		return nil, err
	}
	if err := p.await(ctx, streaming); err != nil {
		return nil, errors.Join(err, standby.Stop())
	}
	return standby, nil
}

const (
	streaming   = `SELECT EXISTS (SELECT FROM pg_stat_replication WHERE state = 'streaming')`
	synchronous = `SELECT EXISTS (SELECT FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = 'sync')`
)

var errNoStandby = errors.New("this Postgres is not a standby")

// MakeSynchronous has every commit on p's primary wait for p, and the other way
// round after [Postgres.TakeOver].
func (p *Postgres) MakeSynchronous(ctx context.Context) error {
	if p.primary == nil {
		return errNoStandby
	}
	for _, server := range []*Postgres{p, p.primary} {
		if err := server.set(ctx, "synchronous_standby_names", "*"); err != nil {
			return err
		}
	}
	return p.primary.await(ctx, synchronous)
}

// TakeOver is a switchover: p's primary stops, p is promoted, and the old primary
// returns at its own address as p's standby.
func (p *Postgres) TakeOver(ctx context.Context) error {
	old := p.primary
	if old == nil {
		return errNoStandby
	}
	// A primary that stops sends the last of its log only to a standby that is connected.
	if err := old.await(ctx, streaming); err != nil {
		return err
	}
	if err := old.Stop(); err != nil {
		return err
	}
	if err := p.await(ctx, `SELECT pg_promote()`); err != nil {
		return err
	}
	p.primary = nil
	old.primary = p
	if err := old.Start(ctx); err != nil {
		return err
	}
	return p.await(ctx, streaming)
}

// prepareStandby prepares c to start as a standby, copying the primary's data if it has
// none. It returns the server's arguments for that.
func (p *Postgres) prepareStandby(ctx context.Context, c *cluster, logPath string) ([]string, error) {
	source := fmt.Sprintf("postgres://%s@%s?sslmode=disable", superuser, p.primary.addr)
	backup := c.command(p.Bin("pg_basebackup"), "--dbname", source, "--pgdata", c.childPath(stagingDir), "--checkpoint=fast", "--no-sync")
	backup.Env = append(backup.Env, "PGPASSWORD="+p.primary.password)
	if err := c.createOnce(ctx, backup, logPath, p.primary.password); err != nil {
		return nil, err
	}
	signal := c.path(filepath.Join(dataDir, "standby.signal"))
	if err := errors.Join(os.WriteFile(signal, nil, 0o600), c.chown(signal)); err != nil {
		return nil, err
	}
	return []string{"--primary_conninfo=" + source, "--wal_retrieve_retry_interval=100ms"}, nil
}

// set changes a server setting, which then survives restarts.
func (p *Postgres) set(ctx context.Context, name, value string) error {
	conn, err := pgx.Connect(ctx, p.URL("postgres"))
	if err != nil {
		return err
	}
	if _, err = conn.Exec(ctx, fmt.Sprintf(`ALTER SYSTEM SET %s = '%s'`, name, value)); err == nil {
		_, err = conn.Exec(ctx, `SELECT pg_reload_conf()`)
	}
	return errors.Join(err, conn.Close(ctx))
}

// await repeats a query until it returns true.
func (p *Postgres) await(ctx context.Context, query string) error {
	conn, err := pgx.Connect(ctx, p.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	err = poll(ctx, func() (done bool, err error) {
		err = conn.QueryRow(ctx, query).Scan(&done)
		return done, err
	})
	if err != nil {
		return fmt.Errorf("wait for %s: %w", query, err)
	}
	return nil
}
