package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/internal/field"
)

// The orders of day and month.
const dayFirst, monthFirst = "dmy", "mdy"

var (
	noLimit = []string{"", "never", "lifetime", "unlimited", "perpetual", "no limit", "none", "null", "∞", "0000-00-00", "0000-00-00 00:00:00"}
	// swappable is a date in which either number could be the month.
	swappable = regexp.MustCompile(`^(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4})\b`)
	clock     = regexp.MustCompile(`(?i)(?:,? +|T)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?([AP]M)? ?(Z|UTC|GMT)?$`)
	layouts   = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006"}

	errDate = errors.New("is not a date that can be read; write it as 2031-03-14, with a year of four digits")
)

func unlimited(cell string) bool { return slices.Contains(noLimit, strings.ToLower(cell)) }

// calendar reads one file's dates.
type calendar struct {
	zone  *time.Location
	order string
	// These are the first lines with a date that can only be read one way, or either way.
	dayFirstAt, monthFirstAt, ambiguousAt int
}

// observe learns what a date says about the order.
func (c *calendar) observe(cell string, line int) {
	part := swappable.FindStringSubmatch(cell)
	if part == nil {
		return
	}
	a, _ := strconv.Atoi(part[1])
	b, _ := strconv.Atoi(part[2])
	switch {
	case a == b, min(a, b) > 12, min(a, b) == 0, max(a, b) > 31:
	case a > 12:
		c.dayFirstAt = cmp.Or(c.dayFirstAt, line)
	case b > 12:
		c.monthFirstAt = cmp.Or(c.monthFirstAt, line)
	default:
		c.ambiguousAt = cmp.Or(c.ambiguousAt, line)
	}
}

// settle fixes the order, once every date has been observed.
func (c *calendar) settle() error {
	switch {
	case c.order != "":
	case c.dayFirstAt > 0 && c.monthFirstAt > 0:
		return fmt.Errorf("line %d has the day first, and line %d the month; correct them, or give --date-order dmy or mdy", c.dayFirstAt, c.monthFirstAt)
	case c.dayFirstAt > 0:
		c.order = dayFirst
	case c.monthFirstAt > 0:
		c.order = monthFirst
	case c.ambiguousAt > 0:
		return fmt.Errorf("nothing in the file says whether the day or the month comes first, as on line %d; give --date-order dmy or mdy", c.ambiguousAt)
	}
	return nil
}

// read returns nil for no limit. A day without a time is its start, or with end its end.
func (c *calendar) read(cell string, end bool) (*time.Time, error) {
	if unlimited(cell) {
		return nil, nil
	}
	if t, err := field.Time(cell); err == nil {
		return &t, nil
	}
	cell = strings.Join(strings.Fields(cell), " ")
	at, zone := time.Time{}, c.zone
	if part := clock.FindStringSubmatch(cell); part != nil {
		layout := "15:04:05"
		if part[2] != "" {
			layout = "3:04:05PM"
		}
		if strings.Count(part[1], ":") == 1 {
			part[1] += ":00"
		}
		var err error
		if at, err = time.Parse(layout, part[1]+strings.ToUpper(part[2])); err != nil {
			return nil, errDate
		}
		if cell, end = strings.TrimSuffix(cell, part[0]), false; part[3] != "" {
			zone = time.UTC
		}
	}
	day, err := c.day(cell)
	if err != nil {
		return nil, err
	}
	if end {
		day = day.AddDate(0, 0, 1)
	}
	t := time.Date(day.Year(), day.Month(), day.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), zone)
	if t.Day() != day.Day() { // the clocks skipped that midnight
		t = t.Add(time.Hour)
	}
	if t = t.UTC(); t.Year() > 9999 { // as some write "never"
		return nil, nil
	}
	return &t, nil
}

func (c *calendar) day(text string) (time.Time, error) {
	if c.order == monthFirst {
		text = swappable.ReplaceAllString(text, "$3-$1-$2")
	} else {
		text = swappable.ReplaceAllString(text, "$3-$2-$1")
	}
	for _, layout := range layouts {
		if day, err := time.Parse(layout, strings.ReplaceAll(text, ",", "")); err == nil {
			return day, nil
		}
	}
	return time.Time{}, errDate
}
