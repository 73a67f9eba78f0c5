package main

import (
	"os"
	"runtime/debug"
)

// tuneCollector trades memory for time while the heap is small, where Go would
// collect dozens of times a second, and stops doing so at a soft limit that the
// bounded caches fit under. An operator who sets either variable decides alone.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(200 << 20)
	}
}
