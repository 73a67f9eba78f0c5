package convert

import (
	"slices"

	"keyward/internal/license"
)

// The caveats of a policy. A license has those about limits too.
var (
	caveatHardware = caveat("hardware_limit",
		"Keyward has no limit on cores, memory or disk.")
	caveatProcesses = caveat("process_limit",
		"Keyward has no limit on processes.")
	caveatUsers = caveat("user_limit",
		"Keyward has no limit on users.")
	caveatStart = caveat("starts_at_activation",
		"The term starts at the first activation, and no longer at the first validation, download or use.")
	caveatMaintain = caveat("expiry_ends_updates",
		"Keygen kept the license valid after its expiry, for earlier releases. The expiry is now updates_until, which applies when the software sends released_at.")
	caveatAllow = caveat("expiry_ends_nothing",
		"Keygen kept the license valid after its expiry. It now has 100 years of grace.")
	caveatRenewal = caveat("renewal_basis",
		"A renewal no longer follows the policy's basis. It counts from the expiry, or from now once the license is out of grace.")
	caveatOverage = caveat("overage",
		"Keyward allows no overage. Machines that have a seat keep it, but none is added past the limit.")
	caveatPerUser = caveat("machines_per_user",
		"The limit on machines now holds for the whole license, and not for each user.")
	caveatAnyNumber = caveat("any_number_of_machines",
		"Keygen required a machine, and set no limit. A limit of 1,000,000 keeps activation required.")
	caveatKeyAlone = caveat("no_seat_limit",
		"Keygen has no machine of this product, and validated its keys without one. So the plan has no seat limit; give it one if your software activates.")
	caveatUniqueness = caveat("machine_uniqueness",
		"One fingerprint may now have a seat on several licenses.")
	caveatMatching = caveat("machine_matching",
		"A validation now checks one fingerprint, and not several.")
	caveatCheckIn = caveat("check_in",
		"Keyward has no check-ins, so no license is overdue.")
	caveatProtected = caveat("protected",
		"Whoever has the key may now activate and deactivate machines.")
	caveatScopes = caveat("required_scope",
		"A validation need not name a product, and cannot name a policy, user, component, checksum or version.")
	caveatScheme = caveat("key_scheme",
		"Keys that were signed or encrypted still validate, but new keys are plain.")
	caveatPool = caveat("key_pool",
		"The pool of unused keys was left out.")
	caveatPolicyMetadata = caveat("policy_metadata",
		"The policy's metadata was left out.")
)

// The caveats of a license.
var (
	caveatKey = caveat("key_unusable",
		"Keygen does not show this key, or it has under 6 characters or over 32 KiB. Its row will fail to import, so issue a new key.")
	caveatKeyDigest = caveat("key_digest",
		"The key is very long, is not ASCII or starts with lic_. It still validates, but Keyward stores and shows its digest.")
	caveatKeySpaces = caveat("key_spaces",
		"The key is stored without its spaces. It validates with or without them.")
	caveatBanned = caveat("banned",
		"The license's owner is banned, so the license is suspended.")
	caveatPeople = caveat("users_and_group",
		"The license's further users and its group were left out.")
	caveatEmail = caveat("owner_email",
		"The owner's email was left out, because it is not a valid address or the owner is one of the account's staff.")
	caveatMustActivate = caveat("must_activate",
		"The license has no machine, and Keygen validated it without one. Its software must now activate first.")
	caveatRaised = caveat("seat_limit_raised",
		"Keygen validated more machines than the limit, so the limit was raised to keep them all.")
	caveatOverLimit = caveat("over_seat_limit",
		"Keygen refused the license for having too many machines. Now the oldest validate, up to the limit.")
	caveatDead = caveat("dead_machine",
		"A machine whose heartbeat had died was left out. It can activate again.")
	caveatHeartbeat = caveat("optional_heartbeat",
		"A machine sent heartbeats that its policy did not require. It now keeps its seat if they stop.")
	caveatSameMachine = caveat("same_fingerprint",
		"Fingerprints that are one UUID in different case, or differ only in surrounding spaces, now share a seat.")
	caveatFingerprint = caveat("fingerprint_unusable",
		"A machine was left out, because its fingerprint has control characters or over 4,096 characters.")
	caveatMachineDetails = caveat("machine_details",
		"A seat keeps only its machine's name, or else its hostname. The address, platform, hardware and metadata were left out.")
)

// The caveats of either.
var (
	caveatName = caveat("name_shortened",
		"A name was cut to one line of 255 characters.")
	caveatCatalogMetadata = caveat("catalog_metadata",
		"The metadata of a product or an entitlement was left out.")
	caveatEntitlements = caveat("entitlements",
		"Entitlements past the first 200, or with a code that is not one line of up to 255 characters, were left out.")
)

func caveat(code, text string) license.Caveat { return license.Caveat{Code: code, Text: text} }

// caveats are those of one plan or license.
type caveats []license.Caveat

func (cs *caveats) addIf(applies bool, c license.Caveat) {
	if applies && !slices.Contains(*cs, c) {
		*cs = append(*cs, c)
	}
}

// addLimits adds the limits that Keyward does not have.
func (cs *caveats) addLimits(l limits) {
	cs.addIf(l.MaxCores > 0 || l.MaxMemory > 0 || l.MaxDisk > 0, caveatHardware)
	cs.addIf(l.MaxProcesses > 0, caveatProcesses)
	cs.addIf(l.MaxUsers > 0, caveatUsers)
}
