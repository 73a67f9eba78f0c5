package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"keyward/internal/testkit/rig"
)

// transferResult is what it took to import some licenses, and to export them again.
type transferResult struct {
	rig     *rig.Rig
	in, out time.Duration
	peakKiB int64
}

func transfers(ctx context.Context, b *bench) error {
	small, err := b.importAndExport(ctx, 100_000)
	if err != nil {
		return err
	}
	in, out, err := b.plainCopy(ctx, small.rig)
	if err != nil {
		return err
	}
	b.checkTimeRatio("import: %.2fx the time of COPY", small.in, in, 5)
	b.checkTimeRatio("export: %.2fx the time of COPY", small.out, out, 5)
	large, err := b.importAndExport(ctx, 1_000_000)
	if err != nil {
		return err
	}
	b.checkTimeRatio("import: %.2fx a row's time at a tenth", large.in, 10*small.in, 1.25)
	b.checkTimeRatio("export: %.2fx a row's time at a tenth", large.out, 10*small.out, 1.25)
	b.checkTarget(fmt.Sprintf("%d MiB at the commands' peak", large.peakKiB>>10), "under 256 MiB", large.peakKiB>>10 < 256)
	return b.checkMemory(large.rig, 256)
}

func (b *bench) checkTimeRatio(figure string, took, base time.Duration, limit float64) {
	ratio := took.Seconds() / base.Seconds()
	b.checkTarget(fmt.Sprintf(figure, ratio), fmt.Sprintf("at most %gx", limit), ratio <= limit)
}

// importAndExport times `keyward import` and `keyward export` of n licenses, on a new deployment.
func (b *bench) importAndExport(ctx context.Context, n int) (m transferResult, err error) {
	r, err := b.deploy(ctx)
	if err != nil {
		return m, err
	}
	m.rig = r
	c, err := m.rig.AddLocalConsumer(ctx, "vendor")
	if err != nil {
		return m, err
	}
	file := filepath.Join(b.dir, "licenses.ndjson")
	if err := writeLicenses(file, n); err != nil {
		return m, err
	}
	timed := func(args ...string) (time.Duration, error) {
		cmd := exec.CommandContext(ctx, b.binary, args...)
		start := time.Now()
		cmd.Env = []string{"KEYWARD_URL=" + m.rig.Replicas[0].URL(), "KEYWARD_TOKEN=" + c.Token}
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("keyward %s: %w", args[0], err)
		}
		m.peakKiB = max(m.peakKiB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		return time.Since(start), nil
	}
	in, err := timed("import", file)
	if err != nil {
		return m, err
	}
	m.in = in
	if err := fill(ctx, m.rig, "SELECT"); err != nil { // This adds no rows. It only vacuums and checkpoints.
		return m, err
	}
	out, err := timed("export")
	if err != nil {
		return m, err
	}
	m.out = out
	showTransfer(fmt.Sprintf("%d licenses", n), m.in, m.out)
	return m, nil
}

func showTransfer(name string, in, out time.Duration) {
	fmt.Printf("  %-34s in %9s   out %9s\n", name, in.Round(time.Millisecond), out.Round(time.Millisecond))
}

// writeLicenses writes an NDJSON file of n licenses, each with one seat and a pseudo-random key.
func writeLicenses(path string, n int) error {
	file, err := os.Create(filepath.Clean(path))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	for i := range n {
		fmt.Fprintf(w, `{"key":"%.14X","name":"Shop %d","email":"owner@s%[2]d.example.com","reference":"order-%[2]d",`+
			`"expires_at":"2099-01-01T00:00:00Z","max_activations":3,"activations":[{"fingerprint":"server"}]}`+"\n", sha256.Sum256(fmt.Append(nil, i)), i)
	}
	return errors.Join(w.Flush(), file.Close())
}

// plainCopy times COPY out of a deployment's licenses and seats, and into the same tables of a new one.
func (b *bench) plainCopy(ctx context.Context, full *rig.Rig) (in, out time.Duration, err error) {
	empty, err := b.deploy(ctx)
	if err != nil {
		return 0, 0, err
	}
	from, err := pgx.Connect(ctx, full.Postgres.URL("postgres"))
	if err != nil {
		return 0, 0, err
	}
	defer from.Close(ctx)
	to, err := pgx.Connect(ctx, empty.Postgres.URL("postgres"))
	if err != nil {
		return 0, 0, err
	}
	defer to.Close(ctx)
	// The copied licenses already have their seat counts, so tell the trigger not to count, as an import does.
	if _, err := to.Exec(ctx, "SET keyward.seats_counted = on"); err != nil {
		return 0, 0, err
	}
	for _, table := range []struct{ name, rows string }{
		{"consumers", "(SELECT * FROM consumers WHERE name = 'vendor')"}, {"licenses", "licenses"}, {"activations", "activations"},
	} {
		var rows bytes.Buffer
		start := time.Now()
		if _, err := from.PgConn().CopyTo(ctx, io.Discard, "COPY "+table.rows+" TO STDOUT"); err != nil {
			return 0, 0, err
		}
		out += time.Since(start)
		if _, err := from.PgConn().CopyTo(ctx, &rows, "COPY "+table.rows+" TO STDOUT"); err != nil {
			return 0, 0, err
		}
		start = time.Now()
		if _, err := to.PgConn().CopyFrom(ctx, &rows, "COPY "+table.name+" FROM STDIN"); err != nil {
			return 0, 0, err
		}
		in += time.Since(start)
	}
	showTransfer("  plain COPY", in, out)
	return in, out, nil
}
