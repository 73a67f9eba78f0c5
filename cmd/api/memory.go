package main

import (
	"os"
	"runtime/debug"
)

// tuneGarbageCollector spends memory to save CPU time. With a small heap, Go's default would collect
// dozens of times a second. The soft limit caps the extra memory, and the bounded caches fit under it.
// If the operator sets GOGC or GOMEMLIMIT, neither value is changed.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(200 << 20)
	}
}
