// Drill runs the keyward binary through faults, and fails if it breaks a promise.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

// drill is what a scenario is given.
type drill struct {
	binary  string
	seed    uint64
	short   bool
	creates int
	// dir is the scenario's own, and is kept if it fails.
	dir string
	// worst is shared by all scenarios.
	worst *worst
}

func main() {
	d := drill{worst: &worst{}}
	flag.StringVar(&d.binary, "keyward", "./keyward", "the `path` of the binary to drill")
	flag.Uint64Var(&d.seed, "seed", 0, "fixes the orders, the faults and the chaos, though not their timing (default: random)")
	flag.BoolVar(&d.short, "short", false, "run briefly, and enforce counts but neither times nor memory")
	flag.IntVar(&d.creates, "creates", 0, "how many creates to place under chaos (default: 2000, or 400 with -short)")
	only := flag.String("only", "", "run only these comma-separated `names` of "+strings.Join(scenarioNames(), ", "))
	flag.Parse()
	if flag.NArg() > 0 || d.creates < 0 {
		flag.Usage()
		os.Exit(2)
	}
	chosen, err := choose(*only)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if d.short {
		d.creates = cmp.Or(d.creates, 400)
	}
	d.creates = cmp.Or(d.creates, 2000)
	if d.seed == 0 {
		d.seed = uint64(time.Now().UnixMicro()%1e9) + 1
	}
	if !d.runAll(chosen) {
		fmt.Printf("\nFAILED with seed %d\n", d.seed)
		os.Exit(1)
	}
	fmt.Printf("\nPassed with seed %d\n", d.seed)
}

func (d drill) runAll(chosen []scenario) (passed bool) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf("Seed %d\n", d.seed)
	passed = true
	for _, s := range chosen {
		if ctx.Err() != nil {
			return false
		}
		fmt.Printf("\n%s (%s)\n", s.title, s.name)
		if err := d.run(ctx, s); err != nil {
			fmt.Printf("FAILED: %v\n", err)
			passed = false
		}
	}
	return passed
}

func (d drill) run(ctx context.Context, s scenario) error {
	dir, err := os.MkdirTemp("", "keyward-drill-")
	if err != nil {
		return err
	}
	d.dir = dir
	if err := s.run(ctx, d); err != nil {
		return fmt.Errorf("%w\nLogs and data are in %s", err, d.dir)
	}
	return os.RemoveAll(d.dir)
}

// Each use of randomness has its own stream, so that drawing more from one stream does not change the
// others.
const (
	orderStream = iota
	faultStream
	chaosStream
)

func (d drill) random(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(d.seed, stream)) //nolint:gosec // it must be repeatable
}

func between(r *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(r.Int64N(int64(most-least)))
}

// sleep reports whether the pause ended before ctx did.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// printFigure prints one line of a scenario's results.
func printFigure(name string, value int) { fmt.Printf("  %-36s %6d\n", name, value) }
