package main

import (
	"errors"
	"fmt"
	"time"
)

// checker prints each rule with its outcome, and collects the broken rules in err.
type checker struct {
	short bool
	err   error
}

// require checks a rule that must hold on any machine, however busy.
func (c *checker) require(holds bool, rule string) {
	if holds {
		fmt.Printf("  holds: %s\n", rule)
		return
	}
	fmt.Printf("  BROKEN: %s\n", rule)
	c.err = errors.Join(c.err, fmt.Errorf("did not hold: %s", rule))
}

// requireMeasured checks a rule about time or memory. A short drill prints the rule but does not
// enforce it.
func (c *checker) requireMeasured(holds bool, rule string) {
	if c.short {
		fmt.Printf("  not enforced: %s\n", rule)
		return
	}
	c.require(holds, rule)
}

func (c *checker) ratio(name string, got, base time.Duration, most float64) {
	ratio := float64(got) / float64(base)
	c.requireMeasured(ratio <= most, fmt.Sprintf("%s is at most %g× (%.2f×)", name, most, ratio))
}

// noFailure requires that each group sent at least one request, and that no request failed.
func (c *checker) noFailure(rule string, seen ...*results) {
	holds := true
	for _, t := range seen {
		if t.firstFailure != "" {
			rule += fmt.Sprintf(" (%s)", t.firstFailure)
		}
		holds = holds && t.count() > 0 && t.failures() == 0
	}
	c.require(holds, rule)
}

// row prints a figure of each phase, the healthy one first.
func row[T int | string](name string, figures ...T) {
	fmt.Printf("  %-32s", name)
	for _, f := range figures {
		fmt.Printf(" %11v", f)
	}
	fmt.Println()
}

func millis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// compare prints the figures that every scenario has, under a heading for each phase.
func compare(headings []string, phases ...phase) {
	row("", headings...)
	each := func(name string, figure func(phase) string) {
		figures := make([]string, len(phases))
		for i, p := range phases {
			figures[i] = figure(p)
		}
		row(name, figures...)
	}
	failed := func(t *results) string { return fmt.Sprintf("%d / %d", t.failures(), t.count()) }
	each("cached reads, failed / sent", func(p phase) string { return failed(p.reads) })
	each("cached read, median", func(p phase) string { return millis(p.reads.median()) })
	each("cached read, p99", func(p phase) string { return millis(p.reads.percentile(99)) })
	each("creates, failed / sent", func(p phase) string { return failed(p.creates) })
	each("create, median", func(p phase) string { return millis(p.creates.median()) })
}
