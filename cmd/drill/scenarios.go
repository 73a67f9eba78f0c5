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
		{name: "once", title: "At most once, through Keyward", run: atMostOnceOn(statamicMarket{}, rig.Paired)},
		{name: "control", title: "Control: a plain retrying client, without Keyward", run: controlOn(statamicMarket{})},
		{name: "keygen", title: "At most once at Keygen, through Keyward", run: atMostOnceOn(keygenMarket{}, rig.Direct)},
		{name: "keygen-control", title: "Control: a plain retrying client of Keygen, without Keyward", run: controlOn(keygenMarket{})},
		{name: "cap", title: "Twice as many creates as the caps allow, under the same faults", run: capped},
		{name: "pooled-flows", title: "The main flows, behind PgBouncer", run: pooledFlows},
		{name: "pooled-once", title: "At most once, behind PgBouncer", run: atMostOnceOn(statamicMarket{}, rig.Pooled)},
		{name: "standby", title: "The primary is killed, and later frozen, while software validates", run: primaryFails},
	}
	containment = []scenario{
		{name: "hang", title: "The provider hangs, and 500 clients each try a create a second", run: loadScenario(providerHangs)},
		{name: "breaker", title: "The breaker is open", run: loadScenario(breakerOpen)},
		{name: "account", title: "One account gets only 500s, or only hangs", run: loadScenario(oneAccountFails)},
		{name: "redis", title: "Redis is silent", run: loadScenario(redisSilent)},
		{name: "restart", title: "Three replicas are restarted one by one with SIGTERM", run: loadScenario(rollingRestart)},
	}
	// summary runs after any of the containment scenarios. Naming it in -only selects them all.
	summary   = scenario{name: "limits", title: "Under any of these faults", run: limits}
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
