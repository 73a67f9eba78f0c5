// Package convert translates a Keygen account into plans and licenses for the built-in provider. A machine that
// Keygen validates keeps its seat, no license gains time or rights, and each difference is reported as a caveat.
package convert

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"keyward/internal/fault"
	"keyward/internal/license"
)

// maxHeld bounds the memory for an account's machines, in bytes of their text and structure. Past it, machines
// cost a call for each license.
const maxHeld = 128 << 20

// Account is a Keygen account.
type Account interface {
	// List visits each resource of the list at path once. It fails if the list may have ended early, and with
	// license.ErrNotFound if the list belongs to a license that is gone.
	List(ctx context.Context, path string, visit func(Resource) error) error
	// LicenseID returns Keyward's id for one of Keygen's.
	LicenseID(id uuid.UUID) string
}

// Export visits the account's policies as plans, and then its licenses.
func Export(ctx context.Context, a Account, plan func(license.PlanRecord) error, record func(license.Record) error) error {
	e := &export{Account: a, activated: map[uuid.UUID]bool{}, annotated: map[string]bool{}}
	if err := e.readMachines(ctx); err != nil {
		return err
	}
	if err := e.readPolicies(ctx, plan); err != nil {
		return err
	}
	return each(ctx, a, "/licenses", func(l sold) error {
		h, err := e.gather(ctx, l)
		if errors.Is(err, license.ErrNotFound) {
			return nil // The license has been deleted since its page was read.
		}
		if err != nil {
			return err
		}
		return visitInParts(h.record(a.LicenseID(l.ID)), record)
	})
}

// export holds what is read once for the whole account, so that a license needs no call of its own.
type export struct {
	Account
	// offers is by policy id, machines by license id, and emails by user id.
	offers   map[uuid.UUID]offer
	machines map[uuid.UUID][]machine
	emails   map[uuid.UUID]string
	// activated has the ids of the products that have a machine. uuid.Nil stands for any product.
	activated map[uuid.UUID]bool
	// annotated has the ids of the products, and the codes of the entitlements, that have metadata.
	annotated map[string]bool
}

// offer is a policy and its plan.
type offer struct {
	policy       policyAttributes
	plan         *license.Plan
	entitlements []string
	// grantsAll is set if the policy has all of the account's entitlements, so a license can have no other.
	grantsAll bool
}

func (e *export) readPolicies(ctx context.Context, visit func(license.PlanRecord) error) error {
	policies, err := all[policyAttributes](ctx, e, "/policies")
	if err != nil {
		return err
	}
	products, err := all[productAttributes](ctx, e, "/products")
	if err != nil {
		return err
	}
	for _, p := range products {
		e.annotated[p.ID.String()] = hasEntries(p.Attributes.Metadata)
	}
	existing, err := e.codes(ctx, "/entitlements")
	if err != nil {
		return err
	}
	names := productNames(products)
	e.offers = map[uuid.UUID]offer{}
	for _, p := range policies {
		var granted []string
		if len(existing) > 0 {
			granted, err = e.codes(ctx, "/policies/"+p.ID.String()+"/entitlements")
			if err != nil {
				return err
			}
		}
		productID := p.Relationships.Product.Data.ID
		p.Attributes.neverActivated = !e.activated[productID] && !e.activated[uuid.Nil]
		r := newPlan(p, cmp.Or(names[productID], productID.String()), granted)
		if e.annotated[productID.String()] || e.anyAnnotated(granted) {
			r.Caveats = append(r.Caveats, caveatCatalogMetadata)
		}
		e.offers[p.ID] = offer{policy: p.Attributes, plan: &r.Plan, entitlements: granted, grantsAll: len(without(existing, granted)) == 0}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

func (e *export) readMachines(ctx context.Context) error {
	const structure = 500
	errFull := errors.New("no room for more machines")
	e.machines = map[uuid.UUID][]machine{}
	held := 0
	err := each(ctx, e, "/machines", func(m machine) error {
		a := m.Attributes
		held += structure + len(a.Fingerprint) + len(a.Name) + len(a.Hostname) + len(a.Platform) + len(a.Metadata)
		if held > maxHeld {
			e.activated[uuid.Nil] = true
			return errFull
		}
		e.activated[m.Relationships.Product.Data.ID] = true
		id := m.Relationships.License.Data.ID
		e.machines[id] = append(e.machines[id], m)
		return nil
	})
	if errors.Is(err, errFull) {
		return nil
	}
	return err
}

// gather finds all that hangs on a license.
func (e *export) gather(ctx context.Context, l sold) (holding, error) {
	o, ok := e.offers[l.Relationships.Policy.Data.ID]
	if !ok {
		return holding{}, fault.New(fault.ProviderUnavailable, "a policy was added or deleted during the export; run it again")
	}
	h := holding{sold: l, policy: o.policy, plan: o.plan, machines: e.machines[l.ID]}
	delete(e.machines, l.ID)
	path := "/licenses/" + l.ID.String()

	// The counts differ if the license has gained or lost a machine since the machines were read.
	if len(h.machines) != l.Relationships.Machines.Meta.Count {
		machines, err := all[machineAttributes](ctx, e, path+"/machines")
		if err != nil {
			return h, err
		}
		h.machines = machines
	}
	// Keygen has no list of the entitlements that were attached to licenses one by one.
	if !o.grantsAll {
		codes, err := e.codes(ctx, path+"/entitlements")
		if err != nil {
			return h, err
		}
		h.entitlements = without(codes, o.entitlements)
		h.annotated = e.anyAnnotated(h.entitlements)
	}
	email, err := e.emailOf(ctx, l.Relationships.Owner.Data.ID)
	h.ownerEmail = email
	return h, err
}

// emailOf reads the account's users when it is first given the id of one.
func (e *export) emailOf(ctx context.Context, userID uuid.UUID) (string, error) {
	if userID == uuid.Nil || e.emails != nil {
		return e.emails[userID], nil
	}
	e.emails = map[uuid.UUID]string{}
	err := each(ctx, e, "/users", func(u user) error {
		e.emails[u.ID] = u.Attributes.Email
		return nil
	})
	return e.emails[userID], err
}

// codes returns the codes in a list of entitlements, and notes those that have metadata.
func (e *export) codes(ctx context.Context, path string) ([]string, error) {
	var codes []string
	err := each(ctx, e, path, func(found entitlement) error {
		codes = append(codes, found.Attributes.Code)
		e.annotated[found.Attributes.Code] = hasEntries(found.Attributes.Metadata)
		return nil
	})
	return codes, err
}

func (e *export) anyAnnotated(codes []string) bool {
	return slices.ContainsFunc(codes, func(code string) bool { return e.annotated[code] })
}

func without(codes, others []string) []string {
	return slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return slices.Contains(others, code) })
}

// visitInParts visits a record, and continued records for the seats that do not fit in it.
func visitInParts(r license.Record, visit func(license.Record) error) error {
	first := min(len(r.Seats), license.SeatsPerRecord)
	rest := r.Seats[first:]
	r.Seats = r.Seats[:first]
	if err := visit(r); err != nil {
		return err
	}
	for seats := range slices.Chunk(rest, license.SeatsPerRecord) {
		if err := visit(license.Record{License: r.License, Seats: seats, Continued: true}); err != nil {
			return err
		}
	}
	return nil
}

func each[Attributes any](ctx context.Context, a Account, path string, visit func(resource[Attributes]) error) error {
	return a.List(ctx, path, func(raw Resource) error {
		r := resource[Attributes]{ID: raw.ID}
		err := errors.Join(json.Unmarshal(raw.Attributes, &r.Attributes), json.Unmarshal(raw.Relationships, &r.Relationships))
		if err != nil {
			return fault.New(fault.ProviderError, "keygen's record %s in %s could not be read", raw.ID, path)
		}
		return visit(r)
	})
}

func all[Attributes any](ctx context.Context, a Account, path string) ([]resource[Attributes], error) {
	var resources []resource[Attributes]
	err := each(ctx, a, path, func(r resource[Attributes]) error {
		resources = append(resources, r)
		return nil
	})
	return resources, err
}
