package rig

import (
	"context"
	"errors"
	"path/filepath"

	"keyward/internal/app/devstack"
	"keyward/internal/testkit/faultproxy"
)

// Layout is how replicas reach Postgres.
type Layout int

// The layouts.
const (
	// Direct is one server.
	Direct Layout = iota
	// Pooled is one server behind PgBouncer in transaction mode.
	Pooled
	// Paired is a primary and a synchronous standby, behind a name that can move.
	Paired
	// Backed is a primary and an ordinary standby, which replicas know as DATABASE_STANDBY_URL.
	Backed
)

// database is the Postgres side of a rig.
type database struct {
	// Postgres is the primary.
	Postgres *devstack.Postgres

	pooler  *devstack.Pooler
	standby *devstack.Postgres
	name    *faultproxy.Proxy
}

// open starts the servers of a layout, and returns the value for DATABASE_URL.
func (d *database) open(ctx context.Context, layout Layout, dir string) (url string, err error) {
	primary, err := devstack.StartPostgres(ctx, dir)
	if err != nil {
		return "", err
	}
	d.Postgres = primary
	switch layout {
	case Pooled:
		pooler, err := d.Postgres.StartPooler(ctx, dir)
		if err != nil {
			return "", err
		}
		d.pooler = pooler
		return d.pooler.URL("postgres"), nil
	case Paired:
		standby, err := d.Postgres.StartStandby(ctx, filepath.Join(dir, "standby"))
		if err != nil {
			return "", err
		}
		d.standby = standby
		name, err := faultproxy.StartName(d.Postgres.Addr())
		if err != nil {
			return "", err
		}
		d.name = name
		return d.Postgres.URLAt(d.name.Addr(), "postgres"), d.standby.MakeSynchronous(ctx)
	case Backed:
		d.standby, err = d.Postgres.StartStandby(ctx, filepath.Join(dir, "standby"))
		return d.Postgres.URL("postgres"), err
	default:
		return d.Postgres.URL("postgres"), nil
	}
}

// StartPostgres brings a stopped primary back, and returns when replicas can reach it.
func (d *database) StartPostgres(ctx context.Context) error {
	if err := d.Postgres.Start(ctx); err != nil || d.pooler == nil {
		return err
	}
	return d.pooler.Await(ctx)
}

// SwitchOver has the two servers of a Paired rig change roles. Until MoveName,
// replicas still reach the old primary, which is now the standby.
func (d *database) SwitchOver(ctx context.Context) error {
	if err := d.standby.TakeOver(ctx); err != nil {
		return err
	}
	d.Postgres, d.standby = d.standby, d.Postgres
	return nil
}

// MoveName points the database's name at the primary. As with DNS, open connections are not affected.
func (d *database) MoveName() { d.name.Move(d.Postgres.Addr()) }

func (d *database) close() error {
	var failures []error
	if d.name != nil {
		d.name.Close()
	}
	if d.pooler != nil {
		failures = append(failures, d.pooler.Stop())
	}
	for _, server := range []*devstack.Postgres{d.Postgres, d.standby} {
		if server != nil {
			failures = append(failures, server.Stop())
		}
	}
	return errors.Join(failures...)
}
