package convert

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"keyward/internal/field"
	"keyward/internal/license"
)

// holding is a license of Keygen's, with all that hangs on it.
type holding struct {
	sold
	policy policyAttributes
	plan   *license.Plan
	// entitlements has the codes that the policy does not grant.
	entitlements []string
	// annotated is set if one of those has metadata.
	annotated  bool
	machines   []machine
	ownerEmail string
}

// record translates the license, with all of its seats. The id is Keyward's for it.
func (h holding) record(id string) license.Record {
	a := h.Attributes
	var found caveats
	found.addLimits(a.limits)
	found.addKey(a.Key)
	found.addIf(a.Protected && !h.policy.Protected, caveatProtected)
	found.addIf(h.hasOtherPeople(), caveatPeople)

	t := &license.Terms{Status: license.Active, Plan: h.plan, Grace: h.policy.grace()}
	banned := a.Status == "BANNED"
	found.addIf(banned, caveatBanned)
	if a.Suspended || banned {
		t.Status = license.Suspended
	}
	h.setDates(t)
	t.Entitlements = grant(h.entitlements, &found)
	found.addIf(h.annotated, caveatCatalogMetadata)
	if hasEntries(a.Metadata) {
		t.Metadata = a.Metadata.Clone()
		_ = t.Metadata.Compact() // hasEntries has checked it.
	}
	if h.Relationships.Owner.Data.ID != uuid.Nil {
		email, err := field.Email(h.ownerEmail)
		found.addIf(err != nil, caveatEmail)
		t.Email = email
	}

	r := license.Record{License: license.License{ID: id, Key: a.Key, Name: fitName(a.Name, &found), CreatedAt: a.Created, Terms: t}}
	r.Seats = h.seats(&found)
	t.MaxActivations = h.ownSeatLimit(len(r.Seats), &found)
	t.Meters = h.ownMeters()
	if a.Uses > 0 {
		r.Counts = map[string]license.Count{usesMeter: {Used: a.Uses, Since: a.Created}}
	}
	r.Caveats = found
	return r
}

func (cs *caveats) addKey(key string) {
	unwrapped := field.Unwrap(key)
	cs.addIf(!license.CanImportKey(key), caveatKey)
	cs.addIf(license.StoredKey(key) != unwrapped, caveatKeyDigest)
	cs.addIf(unwrapped != key, caveatKeySpaces)
}

// hasOtherPeople reports whether the license has a group, or users besides its owner.
func (h holding) hasOtherPeople() bool {
	owners := 0
	if h.Relationships.Owner.Data.ID != uuid.Nil {
		owners = 1
	}
	return h.Relationships.Group.Data.ID != uuid.Nil || h.Relationships.Users.Meta.Count > owners
}

func (h holding) setDates(t *license.Terms) {
	expiry := (*time.Time)(h.Attributes.Expiry)
	switch {
	case expiry == nil && h.policy.waits():
		t.Unstarted = new(h.policy.term())
	case h.policy.ExpirationStrategy == maintainAccess:
		t.UpdatesUntil = expiry
	default:
		t.ExpiresAt = expiry
	}
}

// seats returns the machines that Keygen would validate, oldest first. None has a LastSeenAt, so a lease counts
// from the import and does not lapse while the file is on its way.
func (h holding) seats(found *caveats) []license.Activation {
	oldestFirst := func(a, b machine) int {
		return cmp.Or(a.Attributes.Created.Compare(b.Attributes.Created), slices.Compare(a.ID[:], b.ID[:]))
	}
	var seats []license.Activation
	taken := map[string]bool{}
	for _, m := range slices.SortedFunc(slices.Values(h.machines), oldestFirst) {
		a := m.Attributes
		fingerprint, err := license.Fingerprint(a.Fingerprint)
		name := license.SeatName(fingerprint)
		switch {
		case a.HeartbeatStatus == "DEAD":
			found.addIf(true, caveatDead)
		case err != nil:
			found.addIf(true, caveatFingerprint)
		case taken[name]:
			found.addIf(true, caveatSameMachine)
		default:
			taken[name] = true
			found.addIf(!h.policy.RequireHeartbeat && isSet(a.HeartbeatStatus, "NOT_STARTED"), caveatHeartbeat)
			found.addIf(a.hasDetails(), caveatMachineDetails)
			seat := license.Seat{Fingerprint: fingerprint, Label: fitName(cmp.Or(a.Name, a.Hostname), found), CreatedAt: a.Created}
			seats = append(seats, license.Activation{ID: m.ID.String(), Seat: seat})
		}
	}
	return seats
}

// hasDetails reports whether a machine has more than a seat can hold.
func (a machineAttributes) hasDetails() bool {
	hasTwoNames := a.Name != "" && a.Hostname != "" && a.Name != a.Hostname
	return hasTwoNames || a.IP != "" || a.Platform != "" || max(a.Cores, a.Memory, a.Disk) > 0 || hasEntries(a.Metadata)
}

// ownSeatLimit returns nil if the plan's limit is right for the license, so that the license follows the plan.
func (h holding) ownSeatLimit(seats int, found *caveats) *int {
	limit := h.policy.seatLimit(cmp.Or(h.Attributes.MaxMachines, h.policy.MaxMachines))
	waits := h.Attributes.Expiry == nil && h.policy.waits()
	found.addIf((limit != nil || waits) && len(h.machines) == 0 && !h.policy.needsMachine(), caveatMustActivate)
	if limit == nil {
		return nil
	}
	if seats > *limit {
		keepsAll := h.policy.validates(len(h.machines), *limit)
		found.addIf(keepsAll, caveatRaised)
		found.addIf(!keepsAll, caveatOverLimit)
		if keepsAll {
			limit = &seats
		}
	}
	if same(limit, h.plan.MaxActivations) {
		return nil
	}
	return limit
}

// ownMeters returns nil if the license follows its plan. Keygen also counts uses that have no limit, so a license
// with such a count gets a meter that never runs out.
func (h holding) ownMeters() license.Meters {
	own := h.Attributes.MaxUses
	switch {
	case own != nil && !same(own, h.policy.MaxUses):
		return uses(*own)
	case h.policy.MaxUses == nil && h.Attributes.Uses > 0:
		return uses(license.MaxAmount)
	}
	return nil
}

func same(a, b *int) bool { return a != nil && b != nil && *a == *b }
