package license_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/license"
)

func date(s string) *time.Time {
	if s == "" {
		return nil
	}
	t, err := time.Parse(time.DateOnly, s)
	if err != nil {
		panic(err)
	}
	return &t
}

func TestPeriodsFollowTheCalendar(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"2027-01-31", "P1M", "2027-02-28"}, {"2027-02-28", "P1M", "2027-03-31"}, {"2027-01-30", "P1M", "2027-02-28"},
		{"2028-02-28", "P1M", "2028-03-28"}, {"2028-02-29", "P1Y", "2029-02-28"}, {"2027-02-28", "P1Y", "2028-02-29"},
		{"2027-12-15", "P1Y2M", "2029-02-15"}, {"2027-01-31", "P2W1DT24H", "2027-02-16"}, {"2027-04-30", "P1D", "2027-05-01"},
	} {
		assert.Equal(t, *date(c[2]), license.Period(c[1]).After(*date(c[0])), c)
	}
	assert.Equal(t, 9999, license.Period("P1Y").After(*date("9999-12-31")).Year())
}

func TestRenewalsCountFromWhatWasPaidFor(t *testing.T) {
	t.Parallel()
	now, plan := *date("2030-06-10"), &license.Plan{Duration: "P1M", Updates: "P1Y"}
	for name, c := range map[string]struct {
		license.Renewal
		expires, updates, wantExpires, wantUpdates string
	}{
		"valid":                {license.Renewal{By: "P1M"}, "2030-06-30", "", "2030-07-30", ""},
		"in grace":             {license.Renewal{By: "P1M"}, "2030-06-05", "2030-06-05", "2030-07-05", "2030-07-05"},
		"past grace":           {license.Renewal{By: "P1M"}, "2030-06-01", "2030-06-01", "2030-07-10", "2030-07-10"},
		"the plan's periods":   {license.Renewal{}, "2030-06-20", "2030-06-20", "2030-07-20", "2031-06-20"},
		"updates long lapsed":  {license.Renewal{}, "", "2025-01-01", "", "2031-06-10"},
		"updates that outlast": {license.Renewal{By: "P1M"}, "2030-01-01", "2031-01-01", "2030-07-10", "2031-02-01"},
		"until":                {license.Renewal{Until: date("2031-01-01")}, "2030-06-20", "2032-01-01", "2031-01-01", "2032-01-01"},
		"until, on no expiry":  {license.Renewal{Until: date("2031-01-01")}, "", "", "", ""},
	} {
		old := license.License{Terms: &license.Terms{Plan: plan, Grace: "P7D", ExpiresAt: date(c.expires), UpdatesUntil: date(c.updates)}}
		l, err := c.Apply(old, now)
		require.NoError(t, err, name)
		assert.Equal(t, date(c.wantExpires), l.Terms.ExpiresAt, name)
		assert.Equal(t, date(c.wantUpdates), l.Terms.UpdatesUntil, name)
		assert.Equal(t, date(c.expires), old.Terms.ExpiresAt, name)
	}
}

func TestAMeterStartsAgainWithItsPeriod(t *testing.T) {
	t.Parallel()
	count := license.Count{Used: 7, Since: *date("2030-01-30")}
	for _, c := range []struct {
		resets   license.Resets
		now      string
		used     int
		resetsAt string
	}{
		{license.Daily, "2030-01-30", 7, "2030-01-31"}, {license.Daily, "2030-01-31", 0, "2030-02-01"},
		{license.Monthly, "2030-01-31", 7, "2030-02-01"}, {license.Monthly, "2030-02-01", 0, "2030-03-01"},
		{license.OnBillingDay, "2030-01-30", 7, "2030-01-31"}, {license.OnBillingDay, "2030-01-31", 0, "2030-02-28"},
		{license.OnBillingDay, "2030-02-28", 0, "2030-03-31"},
		{license.Never, "2040-01-01", 7, ""},
	} {
		got := license.Meter{Limit: new(10), Resets: c.resets}.Read(count, 31, *date(c.now))
		assert.Equal(t, license.Reading{Used: c.used, Limit: 10, ResetsAt: date(c.resetsAt)}, got, c)
	}
}
