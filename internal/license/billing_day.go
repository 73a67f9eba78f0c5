package license

import (
	"cmp"
	"time"
)

// BillingDay returns the day of the month, in UTC, on which the license's monthly periods end.
func (l License) BillingDay() int {
	if date := l.Terms.billedUntil(); date != nil {
		return l.billingDayOf(*date)
	}
	return l.rememberedDay()
}

// HiddenBillingDay returns the billing day if the license's dates alone do not show it, and otherwise 0.
func (l License) HiddenBillingDay() int {
	if l.Terms == nil {
		return 0
	}
	byDates := l
	byDates.Terms = new(*l.Terms)
	byDates.Terms.BillingDay = 0
	if byDates.BillingDay() == l.BillingDay() {
		return 0
	}
	return l.BillingDay()
}

func (l License) rememberedDay() int { return cmp.Or(l.Terms.BillingDay, l.CreatedAt.UTC().Day()) }

// billingDayOf returns the day of the month that a date stands for. That is the remembered day if a short
// month has cut it to the date, and otherwise the date's own day.
func (l License) billingDayOf(date time.Time) int {
	if remembered := l.rememberedDay(); onDay(date, 0, remembered).Equal(date) {
		return remembered
	}
	return date.UTC().Day()
}

// billedUntil returns the date that a payment extends, or nil if the license has none.
func (t *Terms) billedUntil() *time.Time { return cmp.Or(t.ExpiresAt, t.UpdatesUntil) }

// onDay returns t's time of day in UTC, some months later, on the given day of the month. In a month that
// is too short, it is on the last day.
func onDay(t time.Time, months, dayOfMonth int) time.Time {
	t = t.UTC()
	last := time.Date(t.Year(), t.Month()+time.Month(months)+1, 0, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	return last.AddDate(0, 0, min(dayOfMonth-last.Day(), 0))
}
