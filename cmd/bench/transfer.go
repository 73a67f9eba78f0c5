package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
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

// move is what it took to import some licenses, and to export them again.
type move struct {
	rig     *rig.Rig
	in, out time.Duration
	peakKiB int64
}

func transfers(ctx context.Context, b *bench) error {
	small, err := b.move(ctx, 100_000)
	if err != nil {
		return err
	}
	in, out, err := b.plainCopy(ctx, small.rig)
	if err != nil {
		return err
	}
	b.judgeTimes("import: %.2fx the time of COPY", small.in, in, 5)
	b.judgeTimes("export: %.2fx the time of COPY", small.out, out, 5)
	large, err := b.move(ctx, 1_000_000)
	if err != nil {
		return err
	}
	b.judgeTimes("import: %.2fx a row's time at a tenth", large.in, 10*small.in, 1.25)
	b.judgeTimes("export: %.2fx a row's time at a tenth", large.out, 10*small.out, 1.25)
	b.judge(fmt.Sprintf("%d MiB at the commands' peak", large.peakKiB>>10), "under 256 MiB", large.peakKiB>>10 < 256)
	return b.judgeMemory(large.rig, 256)
}

func (b *bench) judgeTimes(figure string, took, base time.Duration, limit float64) {
	ratio := took.Seconds() / base.Seconds()
	b.judge(fmt.Sprintf(figure, ratio), fmt.Sprintf("at most %gx", limit), ratio <= limit)
}

// move runs both commands on a deployment of its own.
func (b *bench) move(ctx context.Context, n int) (m move, err error) {
	if m.rig, err = b.deploy(ctx); err != nil {
		return m, err
	}
	c, err := m.rig.AddLocalConsumer(ctx, "vendor")
	file := filepath.Join(b.dir, "licenses.ndjson")
	if err = cmp.Or(err, writeLicenses(file, n)); err != nil {
		return m, err
	}
	timed := func(args ...string) (time.Duration, error) {
		cmd, start := exec.CommandContext(ctx, b.binary, args...), time.Now()
		cmd.Env, cmd.Stderr = []string{"KEYWARD_URL=" + m.rig.Replicas[0].URL(), "KEYWARD_TOKEN=" + c.Token}, os.Stderr
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("keyward %s: %w", args[0], err)
		}
		m.peakKiB = max(m.peakKiB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		return time.Since(start), nil
	}
	if m.in, err = timed("import", file); err != nil {
		return m, err
	}
	if err := fill(ctx, m.rig, "SELECT"); err != nil { // which only lets it come to rest
		return m, err
	}
	if m.out, err = timed("export"); err != nil {
		return m, err
	}
	showMove(fmt.Sprintf("%d licenses", n), m.in, m.out)
	return m, nil
}

func showMove(name string, in, out time.Duration) {
	fmt.Printf("  %-34s in %9s   out %9s\n", name, in.Round(time.Millisecond), out.Round(time.Millisecond))
}

// writeLicenses gives each a seat, and a key in no useful order.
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
	return cmp.Or(w.Flush(), file.Close())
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
	if _, err := to.Exec(ctx, "SET keyward.seats_counted = on"); err != nil { // the rows bring their counts, as an import's do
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
	showMove("  plain COPY", in, out)
	return in, out, nil
}
