// Bench measures the keyward binary on real Postgres and Redis, with everything
// switched on, beside baselines from the same run. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"keyward/internal/testkit/rig"
)

type scenario struct {
	name, title string
	run         func(context.Context, *bench) error
}

var scenarios = []scenario{
	{name: "list", title: "A cached list of 25", run: cachedList},
	{name: "shipped", title: "The calls of shipped software, over 50,000 licenses", run: shipped},
	{name: "sites", title: "An account of 50,000 Statamic sites, and one of 5,000", run: largeAccount},
	{name: "local", title: "1,000,000 local licenses, and 100,000", run: manyLicenses},
	{name: "filters", title: "Buffers read for a page of 100, among 1,000,000 licenses and 2,000,000 events", run: everyFilter},
	{name: "transfer", title: "Importing and exporting 100,000 licenses with a seat each, and 1,000,000", run: transfers},
	{name: "tokens", title: "100,000 consumers, and 10,000, all calling in turn", run: manyConsumers},
	{name: "create", title: "A Statamic create, the provider taking 50 ms a call", run: createOverhead},
	{name: "accounts", title: "2,000 accounts of 500 sites, read in turn", run: manyAccounts},
	{name: "sync", title: "2,000 accounts of 500 sites, synced in a period of 90 s", run: syncAccounts},
	{name: "overview", title: "The dashboard over 2,000,000 recorded requests, and 200,000", run: overview},
}

// bench is what a scenario is given.
type bench struct {
	binary  string
	rounds  int
	length  time.Duration
	profile string
	// only has the names of scenarios, or of single calls as in shipped/heartbeat. It is empty for all.
	only []string

	dir      string
	cleanups []func() error
	// missed counts the figures that fail the run, and short those between a floor and its target.
	missed, short int
}

func main() {
	var b bench
	flag.StringVar(&b.binary, "keyward", "./keyward", "the `path` of the binary to measure")
	flag.IntVar(&b.rounds, "rounds", 15, "how often each load is measured")
	flag.DurationVar(&b.length, "length", time.Second, "the length of one measurement, in whole seconds")
	flag.StringVar(&b.profile, "profile", "", "also write a CPU profile of each first load to this `directory`")
	only := flag.String("only", "", "run only the scenarios with these `names`, separated by commas")
	bare := flag.String("bare", "", "be the bare server, answering with this `file`")
	flag.Parse()

	var err error
	if *bare != "" {
		err = serveBare(*bare)
	} else {
		err = b.runAll(*only)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) runAll(only string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b.only = strings.FieldsFunc(only, func(r rune) bool { return r == ',' })
	fmt.Printf("%d cores, %s; medians of %d rounds of %s\n", runtime.NumCPU(), runtime.Version(), b.rounds, b.length)
	for _, s := range scenarios {
		if b.wants(s.name, "") {
			fmt.Printf("\n%s (%s)\n", s.title, s.name)
			if err := b.run(ctx, s); err != nil {
				return err
			}
		}
	}
	if b.short > 0 {
		fmt.Printf("\n%d figures are short of their targets; docs/performance.md says why.\n", b.short)
	}
	if b.missed > 0 {
		return fmt.Errorf("%d targets were missed", b.missed)
	}
	return nil
}

// wants reports whether a part of a scenario is to run. An empty part asks about any of them.
func (b *bench) wants(scenario, part string) bool {
	return len(b.only) == 0 || slices.ContainsFunc(b.only, func(name string) bool {
		wanted, wantedPart, _ := strings.Cut(name, "/")
		return wanted == scenario && (part == "" || wantedPart == "" || wantedPart == part)
	})
}

func (b *bench) run(ctx context.Context, s scenario) error {
	dir, err := os.MkdirTemp("", "keyward-bench-")
	if err != nil {
		return err
	}
	b.dir = dir
	b.cleanups = []func() error{func() error { return os.RemoveAll(b.dir) }}
	err = s.run(ctx, b)
	for _, cleanup := range slices.Backward(b.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// deploy starts a deployment that lasts until the scenario ends. Its limits are
// counted as usual, but are too high to refuse anything.
func (b *bench) deploy(ctx context.Context) (*rig.Rig, error) {
	dir, err := os.MkdirTemp(b.dir, "rig-")
	if err != nil {
		return nil, err
	}
	r, err := rig.Start(ctx, b.binary, dir, "PUBLIC_RATE=100000000", "PROVIDER_RATE=100000000", "SYNC_EVERY=0")
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, r.Close)
	return r, nil
}
