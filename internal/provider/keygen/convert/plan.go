package convert

import (
	"cmp"
	"slices"

	"keyward/internal/license"
)

const (
	// Under these two strategies, Keygen still validates a license that has expired. The first denies it the
	// releases after its expiry, and the second denies it nothing.
	maintainAccess = "MAINTAIN_ACCESS"
	allowAccess    = "ALLOW_ACCESS"
	// endlessGrace is the longest period that Keyward takes.
	endlessGrace license.Period = "P100Y"

	fromFirstActivation = "FROM_FIRST_ACTIVATION"

	// defaultHeartbeat is Keygen's, in seconds.
	defaultHeartbeat = 600
	// anyNumber stands for no limit where a machine is required, because a license without a limit validates
	// on any machine.
	anyNumber = 1_000_000
	// usesMeter is the meter that takes over from Keygen's count of uses.
	usesMeter = "uses"
)

// newPlan translates a policy. The code is the policy's id, which is unique and the same in every export, and
// which the vendor's programs already send as the plan.
func newPlan(p policy, product string, entitlements []string) license.PlanRecord {
	a := p.Attributes
	found := a.caveats()
	plan := license.Plan{
		ID:              p.ID.String(),
		Code:            p.ID.String(),
		Name:            cmp.Or(fitName(a.Name, &found), p.ID.String()),
		Product:         product,
		Starts:          license.AtIssue,
		Grace:           a.grace(),
		Entitlements:    grant(entitlements, &found),
		MaxActivations:  a.seatLimit(a.MaxMachines),
		SeatBy:          license.ByFingerprint,
		CertificateLife: license.DefaultCertificateLife,
		CreatedAt:       a.Created,
	}
	term := a.term()
	plan.Duration = term.Duration
	plan.Updates = term.Updates
	if a.waits() {
		plan.Starts = license.AtFirstActivation
	}
	if a.RequireHeartbeat {
		plan.SeatLease = license.PeriodOfSeconds(cmp.Or(a.HeartbeatDuration, defaultHeartbeat))
	}
	if a.MaxUses != nil {
		plan.Meters = uses(*a.MaxUses)
	}
	return license.PlanRecord{Plan: plan, Caveats: found}
}

func uses(limit int) license.Meters {
	return license.Meters{usesMeter: {Limit: &limit, Resets: license.Never}}
}

// term returns the policy's duration, as the period that it limits.
func (a policyAttributes) term() license.Unstarted {
	period := license.PeriodOfSeconds(a.Duration)
	if a.ExpirationStrategy == maintainAccess {
		return license.Unstarted{Updates: period}
	}
	return license.Unstarted{Duration: period}
}

// waits reports whether a license without an expiry is yet to get one.
func (a policyAttributes) waits() bool {
	return a.Duration > 0 && isSet(a.ExpirationBasis, "FROM_CREATION")
}

func (a policyAttributes) grace() license.Period {
	if a.ExpirationStrategy == allowAccess {
		return endlessGrace
	}
	return ""
}

// renewsAsKeyward reports whether a renewal counts from the same moment as in Keyward, which counts from the
// expiry until the grace has ended, and then from now.
func (a policyAttributes) renewsAsKeyward() bool {
	if a.grace() == endlessGrace {
		return !isSet(a.RenewalBasis, "FROM_EXPIRY")
	}
	return a.RenewalBasis == "FROM_NOW_IF_EXPIRED"
}

// needsMachine reports whether Keygen refuses a license that has no machine.
func (a policyAttributes) needsMachine() bool {
	return a.Strict || a.RequireFingerprintScope || a.RequireMachineScope
}

// goesByKeyAlone reports whether the limit of one machine is only Keygen's default, which holds for nobody
// because the software never activates. As a seat limit, it would lock out every customer.
func (a policyAttributes) goesByKeyAlone() bool {
	return a.neverActivated && !a.Floating && !a.needsMachine() && !a.RequireHeartbeat && a.ExpirationBasis != fromFirstActivation
}

// seatLimit translates the maxMachines of the policy, or of one of its licenses.
func (a policyAttributes) seatLimit(maxMachines *int) *int {
	switch {
	case a.goesByKeyAlone():
		return nil
	case maxMachines != nil:
		// Keygen always lets the first machine in. To an import, the largest number would mean no activation.
		return new(min(max(*maxMachines, 1), anyNumber))
	case !a.Floating:
		return new(1)
	case a.needsMachine():
		return new(anyNumber)
	}
	return nil
}

// validates reports whether Keygen validates a license that has more machines than its limit.
func (a policyAttributes) validates(machines, limit int) bool {
	if !a.Strict || a.LeasingStrategy == "PER_USER" {
		return true
	}
	switch a.OverageStrategy {
	case "ALWAYS_ALLOW_OVERAGE":
		return true
	case "ALLOW_2X_OVERAGE":
		return machines <= limit*2
	case "ALLOW_1_5X_OVERAGE":
		return machines <= limit*3/2
	case "ALLOW_1_25X_OVERAGE":
		return machines <= limit*5/4
	}
	return false
}

func (a policyAttributes) caveats() caveats {
	var found caveats
	found.addLimits(a.limits)
	found.addIf(a.waits() && a.ExpirationBasis != fromFirstActivation, caveatStart)
	found.addIf(a.ExpirationStrategy == maintainAccess, caveatMaintain)
	found.addIf(a.ExpirationStrategy == allowAccess, caveatAllow)
	found.addIf(a.Duration > 0 && !a.renewsAsKeyward(), caveatRenewal)
	found.addIf(isSet(a.OverageStrategy, "NO_OVERAGE"), caveatOverage)
	found.addIf(a.LeasingStrategy == "PER_USER", caveatPerUser)
	found.addIf(a.MaxMachines == nil && a.Floating && a.needsMachine(), caveatAnyNumber)
	found.addIf(a.goesByKeyAlone(), caveatKeyAlone)
	found.addIf(isSet(a.Uniqueness, "UNIQUE_PER_LICENSE"), caveatUniqueness)
	found.addIf(isSet(a.Matching, "MATCH_ANY"), caveatMatching)
	found.addIf(a.RequireCheckIn, caveatCheckIn)
	found.addIf(a.Protected, caveatProtected)
	scopes := []bool{
		a.RequireProductScope, a.RequirePolicyScope, a.RequireUserScope,
		a.RequireComponentsScope, a.RequireChecksumScope, a.RequireVersionScope,
	}
	found.addIf(slices.Contains(scopes, true), caveatScopes)
	found.addIf(a.Scheme != "", caveatScheme)
	found.addIf(a.UsePool, caveatPool)
	found.addIf(hasEntries(a.Metadata), caveatPolicyMetadata)
	return found
}

// isSet reports whether a strategy is other than its default, which older policies show as null.
func isSet(strategy, byDefault string) bool { return strategy != "" && strategy != byDefault }
