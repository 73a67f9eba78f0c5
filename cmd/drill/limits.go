package main

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

const maxRSS = 256 << 20

// worst holds the worst figures of all load scenarios.
type worst struct{ healthy, faulty extremes }

type extremes struct {
	slowest    time.Duration
	unanswered int
	peakRSS    int64
}

// limits checks the rules that must hold under any fault.
func limits(_ context.Context, d drill) error {
	healthy := d.worst.healthy
	faulty := d.worst.faulty
	row("", "healthy", "any fault")
	row("requests without an answer", healthy.unanswered, faulty.unanswered)
	row("slowest answer", millis(healthy.slowest), millis(faulty.slowest))
	row("peak RSS of a replica", mebibytes(healthy.peakRSS), mebibytes(faulty.peakRSS))

	checks := checker{short: d.short}
	checks.require(healthy.unanswered+faulty.unanswered == 0, "every request is answered")
	checks.requireMeasured(max(healthy.slowest, faulty.slowest) <= budget.Request(),
		fmt.Sprintf("no answer is later than the request deadline of %s", budget.Request()))
	if runtime.GOOS == "linux" {
		checks.requireMeasured(0 < faulty.peakRSS && max(healthy.peakRSS, faulty.peakRSS) < maxRSS, "a replica stays under "+mebibytes(maxRSS))
	}
	return checks.err
}

func mebibytes(bytes int64) string {
	if bytes == 0 {
		return "unknown"
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}
