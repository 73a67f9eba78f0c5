package main

import "fmt"

// checkTarget prints a figure beside its target, and counts a miss.
func (b *bench) checkTarget(figure, target string, met bool) {
	verdict := "ok"
	if !met {
		verdict = "MISSED"
		b.missed++
	}
	printVerdict(figure, target, verdict)
}

// share is what a call should reach, as a share of the rate of bare net/http.
type share struct {
	target float64
	// floor is set where a profile has shown why the target is not reached, or not on every host. The run then
	// fails only below the floor, so that a red run means that something has become slower.
	floor float64
}

func (b *bench) checkShare(figure string, got float64, want share) {
	target := fmt.Sprintf("at least %.2fx", want.target)
	if want.floor > 0 && want.floor <= got && got < want.target {
		b.short++
		printVerdict(figure, target, fmt.Sprintf("SHORT (fails below %.2fx)", want.floor))
		return
	}
	b.checkTarget(figure, target, got >= want.target)
}

func printVerdict(figure, target, verdict string) {
	fmt.Printf("  => %-52s target %-16s %s\n", figure, target, verdict)
}
