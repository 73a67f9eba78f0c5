package license_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/fault"
	"keyward/internal/field"
	"keyward/internal/license"
)

func TestAChangeOfPlanKeepsPaidTime(t *testing.T) {
	t.Parallel()
	plan := func(id string, duration, updates license.Period) *license.Plan {
		return &license.Plan{ID: id, Starts: license.AtIssue, Duration: duration, Updates: updates}
	}
	basic := plan("basic", "P1Y", "")
	yearly := plan("yearly", "P1Y", "")
	perpetual := plan("perpetual", "", "P1Y")
	trial := &license.Plan{ID: "trial", Duration: "P14D", Trial: true}
	otherTrial := &license.Plan{ID: "other", Duration: "P14D", Trial: true}
	restart := license.TermsChange{RestartDates: field.Some(true)}
	for name, c := range map[string]struct {
		from, to                                   *license.Plan
		sent                                       license.TermsChange
		expires, wantExpires, wantUpdates, refused string
	}{
		"seven months, to yearly":  {from: basic, to: yearly, expires: "2030-08-10", wantExpires: "2030-08-10"},
		"seven months, to monthly": {from: basic, to: plan("monthly", "P1M", ""), expires: "2030-08-10", wantExpires: "2030-08-10"},
		"expired last year":        {from: basic, to: yearly, expires: "2029-01-01", wantExpires: "2029-01-01"},
		"from a trial":             {from: trial, to: yearly, expires: "2030-01-12", wantExpires: "2031-01-10"},
		"to another trial":         {from: trial, to: otherTrial, expires: "2030-01-12", wantExpires: "2030-01-12"},
		"paid time, to a trial":    {from: basic, to: trial, expires: "2030-08-10", refused: "plan"},
		"to no duration":           {from: basic, to: perpetual, expires: "2030-08-10", wantUpdates: "2030-08-10"},
		"to no plan":               {from: basic, expires: "2030-08-10", wantExpires: "2030-08-10"},
		"no expiry to keep":        {to: yearly, refused: "expires_at"},
		"no end of updates":        {to: perpetual, refused: "updates_until"},
		"with a date":              {to: yearly, sent: license.TermsChange{ExpiresAt: field.Some(date("2030-05-01"))}, wantExpires: "2030-05-01"},
		"with a null":              {from: basic, to: yearly, sent: license.TermsChange{ExpiresAt: field.Some[*time.Time](nil)}, expires: "2030-08-10"},
		"restarted":                {from: basic, to: yearly, sent: restart, expires: "2030-08-10", wantExpires: "2031-01-10"},
		"restarted twice":          {from: yearly, to: yearly, sent: restart, expires: "2030-08-10", wantExpires: "2030-08-10"},
	} {
		change := license.Change{Terms: c.sent}
		change.Terms.Plan.Set = true
		old := license.License{Terms: &license.Terms{Plan: c.from, ExpiresAt: date(c.expires)}}
		l, err := change.Apply(old, c.to, false, *date("2030-01-10"))
		if c.refused != "" {
			require.Error(t, err, name)
			assert.Contains(t, fault.From(err).Fields, c.refused, name)
			continue
		}
		require.NoError(t, err, name)
		assert.Equal(t, date(c.wantExpires), l.Terms.ExpiresAt, name)
		assert.Equal(t, date(c.wantUpdates), l.Terms.UpdatesUntil, name)
	}
}

func TestANewPlansGraceRevivesNoLicense(t *testing.T) {
	t.Parallel()
	generous := &license.Plan{ID: "generous", Duration: "P1Y", Grace: "P30D"}
	for expires, want := range map[string]license.Period{"2030-01-01": "", "2030-02-01": "P30D"} {
		old := license.License{Terms: &license.Terms{ExpiresAt: date(expires)}}
		l, err := license.Change{}.Apply(old, generous, false, *date("2030-01-10"))
		require.NoError(t, err)
		assert.Equal(t, want, l.Terms.Grace, expires)
	}
}

func TestTheBillingDayStays(t *testing.T) {
	t.Parallel()
	monthly := &license.Plan{Starts: license.AtIssue, Duration: "P1M"}
	for issued, want := range map[string]string{"2026-12-28": "2027-03-28", "2026-12-30": "2027-03-30", "2026-12-31": "2027-03-31"} {
		now := *date(issued)
		l := license.Change{}.Issue(monthly, now)
		for range 2 {
			var err error
			l, err = license.Renewal{}.Apply(l, now)
			require.NoError(t, err)
		}
		assert.Equal(t, date(want), l.Terms.ExpiresAt, issued)
	}
}
