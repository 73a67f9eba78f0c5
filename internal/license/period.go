package license

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"keyward/internal/fault"
	"keyward/internal/field"
)

// Period is a length of time in ISO 8601, such as P1Y, P14D or PT10M. The empty Period is none.
type Period string

const (
	day       = 24 * time.Hour
	year      = 365 * day
	maxPeriod = 100 * year
)

var (
	periodForm = regexp.MustCompile(`^P(?:(\d{1,9})Y)?(?:(\d{1,9})M)?(?:(\d{1,9})W)?(?:(\d{1,9})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})S)?)?$`)
	// lastMoment is the latest time that RFC 3339 can express.
	lastMoment = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
)

// PeriodOfSeconds returns a number of seconds in days and seconds, or the empty Period for 0.
func PeriodOfSeconds(seconds int64) Period {
	if seconds <= 0 {
		return ""
	}
	return Period("PT0S").plus(Period(fmt.Sprintf("PT%dS", seconds)))
}

// check returns p normalised. The shortest length is either 0 or one second.
func (p Period) check(shortest, longest time.Duration) (Period, error) {
	if p == "" {
		return "", nil
	}
	p = Period(strings.ToUpper(field.Trim(string(p))))
	if !periodForm.MatchString(string(p)) || p == "P" || strings.HasSuffix(string(p), "T") {
		return "", errors.New("must be an ISO 8601 period in whole numbers, such as P1Y, P14D or PT10M")
	}
	seconds := p.seconds()
	switch {
	case seconds < int64(shortest/time.Second):
		return "", errors.New("must be at least PT1S")
	case seconds > int64((longest+longest/1000)/time.Second): // The extra thousandth allows for leap days.
		return "", fmt.Errorf("must be at most %d years", longest/year)
	}
	return p, nil
}

// parts reads a period that has periodForm. Every verdict calls it, so it uses no regular expression.
func (p Period) parts() (months, seconds int64) {
	const secondsADay = 24 * 60 * 60
	var n int64
	inTime := false
	for _, c := range []byte(p) {
		switch {
		case '0' <= c && c <= '9':
			n = n*10 + int64(c-'0')
			continue
		case c == 'T':
			inTime = true
		case c == 'Y':
			months += n * 12
		case c == 'M' && !inTime:
			months += n
		case c == 'W':
			seconds += n * 7 * secondsADay
		case c == 'D':
			seconds += n * secondsADay
		case c == 'H':
			seconds += n * 60 * 60
		case c == 'M':
			seconds += n * 60
		case c == 'S':
			seconds += n
		}
		n = 0
	}
	return months, seconds
}

func (p Period) seconds() int64 {
	months, seconds := p.parts()
	return months*int64(year/12/time.Second) + seconds
}

// Length returns p as a fixed duration, in which a month is a twelfth of 365 days.
func (p Period) Length() time.Duration { return time.Duration(p.seconds()) * time.Second }

// After returns the time that is p after t, by the calendar in UTC. A month's last day stays a last day.
// A paid term is counted by termFrom or afterOnDay instead, which keep the billing day.
func (p Period) After(t time.Time) time.Time {
	const lastDay = 31
	if onDay(t, 0, lastDay).Equal(t) {
		return p.afterOnDay(t, lastDay)
	}
	return p.afterOnDay(t, t.UTC().Day())
}

// termFrom returns the end of a term that starts at t, or nil if p is empty.
func (p Period) termFrom(t time.Time) *time.Time {
	if p == "" {
		return nil
	}
	return new(p.afterOnDay(t, t.UTC().Day()))
}

// afterOnDay returns the time that is p after t, where p's months end on the given day of the month.
func (p Period) afterOnDay(t time.Time, dayOfMonth int) time.Time {
	months, seconds := p.parts()
	end := onDay(t, int(months), dayOfMonth).Add(time.Duration(seconds) * time.Second)
	if end.After(lastMoment) {
		return lastMoment
	}
	return end
}

// plus returns the sum of two periods.
func (p Period) plus(other Period) Period {
	if p == "" {
		return other
	}
	months, seconds := p.parts()
	moreMonths, moreSeconds := other.parts()
	months = min(months+moreMonths, int64(12*(maxPeriod/year)))
	seconds = min(seconds+moreSeconds, int64(maxPeriod/time.Second))
	const secondsADay = int64(day / time.Second)
	parts := []string{"P"}
	for _, part := range []struct {
		count  int64
		format string
	}{{months / 12, "%dY"}, {months % 12, "%dM"}, {seconds / secondsADay, "%dD"}, {seconds % secondsADay, "T%dS"}} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf(part.format, part.count))
		}
	}
	return Period(strings.Join(parts, ""))
}

// from returns the time that is p after t, or nil if p is empty.
func (p Period) from(t time.Time) *time.Time {
	if p == "" {
		return nil
	}
	return new(p.After(t))
}

// checkPeriod normalises a field of a request in place.
func checkPeriod(p *Period, name string, shortest, longest time.Duration, faults fault.Fields) {
	var err error
	*p, err = p.check(shortest, longest)
	faults.Check(name, err)
}
