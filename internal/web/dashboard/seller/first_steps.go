package seller

import (
	"strings"

	"github.com/go-json-experiment/json"

	"keyward/internal/field/cursor"
	"keyward/internal/license"
	"keyward/internal/license/certificate"
	"keyward/internal/web/dashboard/ui"
)

// firstSteps is the data of the template "first-steps".
type firstSteps struct {
	// Plan and License are nil until the vendor has one.
	Plan    *license.Plan
	License *license.License
	// Selling is set once there is a second license. The first is taken to be the vendor's own test.
	Selling bool
	Snippet snippet
}

// snippet is the values in a program that unlocks with one of the vendor's keys.
type snippet struct {
	URL, Consumer string
	// PublicKeys is JSON.
	PublicKeys string
	// Product is "" if the plan names none, and Domain is "" if the license needs none.
	Product, Domain string
}

func (d Dashboard) readFirstSteps(v *ui.Visit) (steps firstSteps, err error) {
	licenses, err := v.Licenses.List(v.Context(), license.Query{Limit: 1})
	if err != nil {
		return steps, err
	}
	plans, err := v.Licenses.Plans(v.Context(), cursor.Cursor{}, 1)
	if err != nil {
		return steps, err
	}
	keys, err := d.Signer.Keys(v.Context(), v.Consumer.ID)
	if err != nil {
		return steps, err
	}
	publicKeys, err := json.Marshal(certificate.KeySet(keys))
	if err != nil {
		return steps, err
	}
	steps.Selling = !licenses.Next.IsZero()
	steps.Snippet = snippet{URL: v.Origin(), Consumer: v.Consumer.ID, PublicKeys: string(publicKeys)}
	if len(plans.Items) > 0 {
		steps.Plan = &plans.Items[0]
		steps.Snippet.suit(steps.Plan, "")
	}
	if len(licenses.Items) > 0 {
		l := &licenses.Items[0]
		steps.License = l
		steps.Snippet.suit(l.Terms.Follows(), l.ProductionDomain())
	}
	return steps, nil
}

// suit makes the snippet accept a license that is on a plan, and is limited to a domain unless that is "".
func (s *snippet) suit(plan *license.Plan, domain string) {
	s.Product = plan.Product
	s.Domain = strings.Replace(domain, "*", "www", 1)
	if domain == "" && plan.SeatBy == license.ByDomain {
		s.Domain = "example.com"
	}
}

func (d Dashboard) showFirstSteps(v *ui.Visit) error {
	if v.HasOutsideProvider() {
		return ui.ErrNoSuchPage
	}
	steps, err := d.readFirstSteps(v)
	if err != nil {
		return err
	}
	return ui.Render(v, templates, "first_steps", "First steps", struct{ Steps firstSteps }{Steps: steps})
}

// phpString writes text as a PHP literal in which nothing is expanded.
func phpString(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
