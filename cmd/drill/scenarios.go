package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/testkit/rig"
)

// scenario tests one promise. It prints its figures, and returns what did not hold.
type scenario struct {
	name  string
	title string
	run   func(context.Context, drill) error
}

var (
	standalone = []scenario{
		{"once", "At most once, through Keyward", atMostOnceOn(rig.Paired)},
		{"control", "Control: a plain retrying client, without Keyward", control},
		{"cap", "Twice as many creates as the caps allow, under the same faults", capped},
		{"pooled-flows", "The main flows, behind PgBouncer", pooledFlows},
		{"pooled-once", "At most once, behind PgBouncer", atMostOnceOn(rig.Pooled)},
		{"standby", "The primary is killed, and later frozen, while software validates", primaryFails},
	}
	containment = []scenario{
		{"hang", "The provider hangs, and 500 clients each try a create a second", staged(providerHangs)},
		{"breaker", "The breaker is open", staged(breakerOpen)},
		{"account", "One account gets only 500s, or only hangs", staged(oneAccountFails)},
		{"redis", "Redis is silent", staged(redisSilent)},
		{"restart", "Three replicas are restarted one by one with SIGTERM", staged(rollingRestart)},
	}
	// summary follows any scenarios of containment. Naming it selects them all.
	summary   = scenario{"limits", "Under any of these faults", limits}
	scenarios = slices.Concat(standalone, containment, []scenario{summary})
)

func scenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

// choose returns the scenarios in a comma-separated list, or all if it is empty.
func choose(only string) ([]scenario, error) {
	if only == "" {
		return scenarios, nil
	}
	names := strings.Split(only, ",")
	for _, name := range names {
		if !slices.Contains(scenarioNames(), name) {
			return nil, fmt.Errorf("no scenario is called %q; there are %s", name, strings.Join(scenarioNames(), ", "))
		}
	}
	named := func(all []scenario) []scenario {
		return slices.DeleteFunc(slices.Clone(all), func(s scenario) bool { return !slices.Contains(names, s.name) })
	}
	faults := named(containment)
	if slices.Contains(names, summary.name) {
		faults = containment
	}
	if len(faults) == 0 {
		return named(standalone), nil
	}
	return slices.Concat(named(standalone), faults, []scenario{summary}), nil
}
