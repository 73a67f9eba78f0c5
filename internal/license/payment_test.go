package license_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"keyward/internal/field"
	"keyward/internal/license"
)

var paidPlans = map[string]*license.Plan{
	"yearly":    {ID: "yearly", Starts: license.AtIssue, Duration: "P1Y", Grace: "P7D", MaxActivations: new(2)},
	"pro":       {ID: "pro", Starts: license.AtIssue, Duration: "P1Y", MaxActivations: new(5)},
	"monthly":   {ID: "monthly", Starts: license.AtIssue, Duration: "P1M", MaxActivations: new(2)},
	"pass":      {ID: "pass", Starts: license.AtIssue, Duration: "P30D", Updates: "P10D"},
	"updates":   {ID: "updates", Starts: license.AtIssue, Updates: "P1Y", MaxActivations: new(3)},
	"lifetime":  {ID: "lifetime", Starts: license.AtIssue},
	"voucher":   {ID: "voucher", Starts: license.AtFirstActivation, Duration: "P1Y"},
	"trial":     {ID: "trial", Starts: license.AtIssue, Duration: "P14D", Trial: true},
	"unlimited": {ID: "unlimited", Starts: license.AtIssue, Duration: "P1Y"},
}

// till takes the payments of one reference, as the built-in provider does.
type till struct {
	now      time.Time
	license  *license.License
	ledger   license.Ledger
	refunded map[string]bool
}

func newTill() *till { return &till{now: *date("2030-01-31"), refunded: map[string]bool{}} }

func (s *till) settle(settlement license.Settlement) {
	s.license = new(settlement.Apply(*s.license, paidPlans[settlement.NewPlan()], s.now))
}

func (s *till) pay(p license.Payment) {
	if p.Quantity == nil {
		p.Quantity = new(1)
	}
	p.Renews = new(p.PaidUntil != nil)
	known := license.PaymentRecord{ID: p.ID, State: license.PaymentPaid}
	if s.refunded[p.ID] {
		known.State = license.PaymentRefunded
	}
	received := p.Receive(known, *paidPlans[p.Plan], s.now)
	if s.license == nil {
		s.license = new(received.Issue(paidPlans[p.Plan], s.now))
	} else {
		settlement := s.ledger.Add(received, *s.license, s.now)
		s.settle(settlement)
		received = settlement.Payment
	}
	s.ledger = append(s.ledger, received)
}

func (s *till) buy(id, plan, until string) {
	s.pay(license.Payment{ID: id, Plan: plan, Email: "ann@example.com", PaidUntil: date(until)})
}

func (s *till) refund(id string) {
	s.refunded[id] = true
	s.mark(id, license.PaymentRefunded)
}

func (s *till) mark(id string, state license.PaymentState) {
	if i := slices.IndexFunc(s.ledger, func(r license.PaymentRecord) bool { return r.ID == id }); i >= 0 {
		marked := s.ledger[i]
		marked.State = state
		s.settle(s.ledger.Replace(marked))
		s.ledger[i] = marked
	}
}

// bring starts with a license that no payment issued.
func (s *till) bring(plan, expires string) {
	c := license.Change{Name: field.Some("Imported")}
	c.Terms.ExpiresAt = field.Optional[*time.Time]{Value: date(expires), Set: expires != ""}
	s.license = new(c.Issue(paidPlans[plan], s.now))
}

// String describes the license by its plan, status, dates and seats.
func (s *till) String() string {
	t := s.license.Terms
	term := func(until *time.Time, waits license.Period) string {
		if until != nil {
			return until.Format(time.DateOnly) + string(waits)
		}
		return "-" + string(waits)
	}
	seats := 0
	if limit := t.SeatLimit(); limit != nil {
		seats = *limit
	}
	return fmt.Sprintf("%s %s %s %s %d", t.Follows().ID, t.Status, term(t.ExpiresAt, t.Waiting().Duration), term(t.UpdatesUntil, t.Waiting().Updates), seats)
}

func TestPaymentsDecideTheLicense(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, want string
		story      func(*till)
	}{
		{"a trial of a yearly plan", "yearly active 2030-02-14 - 2", func(s *till) { s.buy("1", "yearly", "2030-02-14") }},
		{"the plan's term", "yearly active 2031-01-31 - 2", func(s *till) { s.buy("1", "yearly", "") }},
		{"months keep their day", "monthly active 2030-03-31 - 2", func(s *till) {
			s.buy("1", "monthly", "")
			s.buy("2", "monthly", "")
		}},
		{"a lapsed license counts from the payment", "monthly active 2030-07-10 - 2", func(s *till) {
			s.buy("1", "monthly", "")
			s.now = *date("2030-06-10")
			s.buy("2", "monthly", "")
		}},
		{"a refund goes back to the earlier plan", "yearly active 2031-01-01 - 2", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.pay(license.Payment{ID: "2", Plan: "pro", PaidUntil: date("2032-01-01"), Quantity: new(3)})
			assert.Equal(t, "pro active 2032-01-01 - 15", s.String())
			s.refund("2")
		}},
		{"a refund that comes first", "yearly suspended 2031-01-01 - 2", func(s *till) {
			s.refund("1")
			s.buy("1", "yearly", "2031-01-01")
		}},
		{"a new payment after a refund", "yearly active 2030-06-01 - 2", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.refund("1")
			s.buy("2", "yearly", "2030-06-01")
		}},
		{"an upgrade within the period", "pro active 2031-01-01 - 5", func(s *till) {
			s.pay(license.Payment{ID: "a", Plan: "pro", PaidUntil: date("2031-01-01"), PaidAt: date("2030-01-20")})
			s.pay(license.Payment{ID: "b", Plan: "yearly", PaidUntil: date("2031-01-01"), PaidAt: date("2030-01-01")})
		}},
		{"from yearly to monthly billing", "monthly active 2030-02-20 - 2", func(s *till) {
			s.pay(license.Payment{ID: "1", Plan: "pro", PaidUntil: date("2031-01-01"), PaidAt: date("2030-01-01")})
			s.pay(license.Payment{ID: "2", Plan: "monthly", PaidUntil: date("2030-02-20"), PaidAt: date("2030-01-20"), ReplacesEarlier: true})
		}},
		{"a subscription to updates", "updates active - 2031-02-14 3", func(s *till) {
			s.pay(license.Payment{ID: "1", Plan: "updates", PaidUntil: date("2030-02-14"), Trial: true})
			assert.Equal(t, "updates active 2030-02-14 2030-02-14 3", s.String())
			s.buy("2", "updates", "2031-02-14")
		}},
		{"a subscription on a plan without dates", "lifetime active 2030-03-01 - 0", func(s *till) { s.buy("1", "lifetime", "2030-03-01") }},
		{"vouchers add up until the first activation", "voucher active -P2Y - 0", func(s *till) {
			s.buy("1", "voucher", "")
			s.buy("2", "voucher", "")
		}},
		{"a voucher adds to a term that has started", "voucher active 2032-05-01 - 0", func(s *till) {
			s.buy("1", "voucher", "")
			s.license = new(s.license.Start(*date("2030-05-01")))
			s.buy("2", "voucher", "")
		}},
		{"an import keeps its own time", "yearly active 2030-06-01 - 2", func(s *till) {
			s.bring("yearly", "2030-06-01")
			s.buy("1", "pro", "")
			assert.Equal(t, "pro active 2031-06-01 - 5", s.String())
			s.refund("1")
		}},
		{"an import that the payment only paid for", "yearly suspended 2030-06-01 - 2", func(s *till) {
			s.bring("yearly", "2030-06-01")
			s.buy("1", "yearly", "2030-06-01")
			s.refund("1")
		}},
		{"an old payment does not shorten an import", "pro active 2031-06-01 - 5", func(s *till) {
			s.bring("pro", "2031-06-01")
			s.buy("1", "yearly", "2030-06-01")
		}},
		{"a trial is converted", "monthly active 2030-02-28 - 2", func(s *till) {
			s.bring("trial", "")
			s.license.Terms.Email = "unverified@example.com"
			s.buy("1", "monthly", "")
			assert.Equal(t, "ann@example.com", s.license.Terms.Email)
		}},
		{"time given by hand outlasts a payment and its refund", "yearly active 2035-01-01 - 2", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.license.Terms.ExpiresAt = date("2035-01-01")
			s.buy("2", "yearly", "2032-01-01")
			s.refund("2")
		}},
		{"a refund takes its year from a date set by hand", "yearly active 2031-01-08 - 2", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.buy("2", "yearly", "2032-01-01")
			s.license.Terms.ExpiresAt = date("2032-01-08")
			s.refund("2")
		}},
		{"a renewal keeps a plan and seats set by hand", "pro active 2032-01-01 - 9", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.license.Terms.Plan = paidPlans["pro"]
			s.license.Terms.MaxActivations = new(9)
			s.pay(license.Payment{ID: "2", Plan: "yearly", PaidUntil: date("2032-01-01"), Quantity: new(2)})
		}},
		{"a dispute that is won gives back a date set by hand", "yearly active 2032-01-08 - 2", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.buy("2", "yearly", "2032-01-01")
			s.license.Terms.ExpiresAt = date("2032-01-08")
			s.mark("2", license.PaymentDisputed)
			s.mark("2", license.PaymentDisputeWon)
		}},
		{"a quantity does not lower the seats of a plan set by hand", "pro active 2032-01-01 - 5", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.license.Terms.Plan = paidPlans["pro"]
			s.pay(license.Payment{ID: "2", Plan: "yearly", PaidUntil: date("2032-01-01"), Quantity: new(2)})
		}},
		{"a refund goes back to the plan and seats set by hand", "unlimited active 2031-01-01 - 10", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.license.Terms.Plan = paidPlans["unlimited"]
			s.license.Terms.MaxActivations = new(10)
			s.pay(license.Payment{ID: "2", Plan: "pro", PaidUntil: date("2032-01-01"), Quantity: new(10)})
			assert.Equal(t, "pro active 2032-01-01 - 50", s.String())
			s.refund("2")
		}},
		{"a refund leaves a plan chosen since", "unlimited active 2031-01-01 - 0", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.buy("2", "pro", "2032-01-01")
			s.license.Terms.Plan = paidPlans["unlimited"]
			s.refund("2")
		}},
		{"an import keeps its seats", "yearly active 2031-01-01 - 10", func(s *till) {
			s.bring("yearly", "2030-06-01")
			s.license.Terms.MaxActivations = new(10)
			s.pay(license.Payment{ID: "1", Plan: "yearly", PaidUntil: date("2031-01-01"), Quantity: new(2)})
		}},
		{"a payment ends a trial early", "pro active 2030-03-01 - 5", func(s *till) {
			s.pay(license.Payment{ID: "1", Plan: "monthly", PaidUntil: date("2030-04-01"), PaidAt: date("2030-01-01"), Trial: true})
			s.pay(license.Payment{ID: "2", Plan: "pro", PaidUntil: date("2030-03-01"), PaidAt: date("2030-01-30")})
		}},
		{"a downgrade falls with the payment that it drew on", "pro suspended 2031-01-01 - 5", func(s *till) {
			s.pay(license.Payment{ID: "1", Plan: "pro", PaidUntil: date("2031-01-01"), PaidAt: date("2030-01-01")})
			s.pay(license.Payment{ID: "2", Plan: "yearly", PaidUntil: date("2031-01-01"), PaidAt: date("2030-01-20"), FromCredit: true})
			assert.Equal(t, "yearly active 2031-01-01 - 2", s.String())
			s.refund("1")
		}},
		{"no payment lifts a suspension by hand", "yearly suspended 2032-01-01 - 2", func(s *till) {
			s.buy("1", "yearly", "2031-01-01")
			s.license.Terms.Status = license.Suspended
			s.refund("1")
			s.buy("2", "yearly", "2032-01-01")
		}},
	} {
		s := newTill()
		c.story(s)
		assert.Equal(t, c.want, s.String(), c.name)
	}
}

func TestTheOrderOfPaymentsAndRefundsDoesNotMatter(t *testing.T) {
	t.Parallel()
	plans := []string{"yearly", "pro", "monthly", "pass", "updates", "lifetime", "voucher", "unlimited"}
	rapid.Check(t, func(t *rapid.T) {
		var steps []func(*till)
		for i := range rapid.IntRange(1, 5).Draw(t, "payments") {
			p := license.Payment{
				ID:        fmt.Sprint(i),
				Plan:      rapid.SampledFrom(plans).Draw(t, "plan"),
				Email:     rapid.SampledFrom([]string{"a@example.com", "b@example.com"}).Draw(t, "email"),
				Name:      rapid.SampledFrom([]string{"", "Ann", "Bob"}).Draw(t, "name"),
				PaidUntil: date(rapid.SampledFrom([]string{"", "", "2030-02-14", "2031-01-31", "2033-01-01"}).Draw(t, "until")),
				PaidAt:    date(rapid.SampledFrom([]string{"", "2029-01-01", "2030-01-15"}).Draw(t, "at")),
				Quantity:  new(rapid.IntRange(1, 3).Draw(t, "quantity")),
			}
			p.Trial = p.PaidUntil != nil && rapid.Bool().Draw(t, "trial")
			p.ReplacesEarlier = p.PaidAt != nil && rapid.Bool().Draw(t, "replaces")
			p.FromCredit = p.PaidAt != nil && rapid.Bool().Draw(t, "credit")
			steps = append(steps, func(s *till) { s.pay(p) })
			if rapid.Bool().Draw(t, "refunded") {
				steps = append(steps, func(s *till) { s.refund(p.ID) })
			}
		}
		brought := rapid.SampledFrom(append([]string{"none", "none", "none", "none", "trial", ""}, plans...)).Draw(t, "brought")
		expires := rapid.SampledFrom([]string{"", "2029-06-01", "2031-06-01"}).Draw(t, "expires")
		play := func(steps []func(*till)) string {
			s := newTill()
			if brought != "none" {
				s.bring(brought, expires)
			}
			for _, step := range steps {
				step(s)
			}
			return fmt.Sprint(s, s.license.Name, s.license.Terms.Email, s.license.Terms.Grace, *s.license.Terms.Renews)
		}
		require.Equal(t, play(steps), play(rapid.Permutation(steps).Draw(t, "order")))
	})
}
