package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"keyward/internal/field"
)

// A file writes its dates in one of these orders.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

var (
	noLimit = []string{"", "never", "lifetime", "unlimited", "perpetual", "no limit", "none", "null", "∞", "0000-00-00", "0000-00-00 00:00:00"}
	// swappable matches a date such as 03/04/2031, in which either of the first two numbers could be the
	// month.
	swappable = regexp.MustCompile(`^(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4})\b`)
	clock     = regexp.MustCompile(`(?i)(?:,? +|T)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?([AP]M)? ?(Z|UTC|GMT)?$`)
	layouts   = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2-Jan-2006"}

	// serial matches a spreadsheet's number for a day from 1927 on, with the time of day as a fraction. A
	// smaller number is more likely a year or a count of days. 2958465 is the last day of 9999.
	serial   = regexp.MustCompile(`^(\d{5}|2958465)([.,]\d+)?$`)
	unixTime = regexp.MustCompile(`^\d{9,11}$`)

	errDate = errors.New("is not a date that can be read; write it as 2031-03-14, with a year of four digits")
)

func unlimited(cell string) bool { return slices.Contains(noLimit, strings.ToLower(cell)) }

// calendar reads one file's dates.
type calendar struct {
	zone  *time.Location
	order string
	// unixTimes is true if a long number counts seconds since 1970.
	unixTimes bool
	// from1904 is true for a workbook whose serial dates count from 1904, as those of old Macs do.
	from1904 bool
	// These hold the first line with a date that must have the day first, that must have the month first,
	// and that could have either. Each is 0 until such a line is found.
	dayFirstAt, monthFirstAt, ambiguousAt int
}

// observe notes what a date shows about the order of day and month.
func (c *calendar) observe(cell string, line int) {
	part := swappable.FindStringSubmatch(cell)
	if part == nil {
		return
	}
	a, _ := strconv.Atoi(part[1])
	b, _ := strconv.Atoi(part[2])
	switch {
	case a == b, min(a, b) > 12, min(a, b) == 0, max(a, b) > 31:
		// The date is the same in both orders, or valid in neither.
	case a > 12:
		c.dayFirstAt = cmp.Or(c.dayFirstAt, line)
	case b > 12:
		c.monthFirstAt = cmp.Or(c.monthFirstAt, line)
	default:
		c.ambiguousAt = cmp.Or(c.ambiguousAt, line)
	}
}

// chooseOrder decides the order of day and month, once every date has been observed.
func (c *calendar) chooseOrder() error {
	switch {
	case c.order != "":
	case c.dayFirstAt > 0 && c.monthFirstAt > 0:
		return fmt.Errorf("row %d has the day first, and row %d the month; correct them, or give --date-order dmy or mdy", c.dayFirstAt, c.monthFirstAt)
	case c.dayFirstAt > 0:
		c.order = dayFirst
	case c.monthFirstAt > 0:
		c.order = monthFirst
	case c.ambiguousAt > 0:
		return fmt.Errorf("nothing in the file says whether the day or the month comes first, as in row %d; give --date-order dmy or mdy", c.ambiguousAt)
	}
	return nil
}

// read parses a date, and returns nil if the cell means "no limit". A date without a time of day means
// the start of that day, or the end of that day if endOfDay is true.
func (c *calendar) read(cell string, endOfDay bool) (*time.Time, error) {
	if unlimited(cell) {
		return nil, nil
	}
	if t, err := field.Time(cell); err == nil {
		return &t, nil
	}
	if c.unixTimes && unixTime.MatchString(wholeNumber(cell)) {
		seconds, err := strconv.ParseInt(wholeNumber(cell), 10, 64)
		return new(time.Unix(seconds, 0).UTC()), err
	}
	if serial.MatchString(cell) {
		cell = c.serialAsText(cell)
	}
	cell = strings.Join(strings.Fields(cell), " ")
	var at time.Time
	zone := c.zone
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
		cell = strings.TrimSuffix(cell, part[0])
		endOfDay = false
		if part[3] != "" {
			zone = time.UTC
		}
	}
	day, err := c.day(cell)
	if err != nil {
		return nil, err
	}
	if endOfDay {
		day = day.AddDate(0, 0, 1)
	}
	t := time.Date(day.Year(), day.Month(), day.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), zone)
	if t.Day() != day.Day() {
		// Daylight saving time skipped this midnight, so the day starts an hour later.
		t = t.Add(time.Hour)
	}
	t = t.UTC()
	if t.Year() > 9999 {
		// Some systems write 9999-12-31 to mean "never".
		return nil, nil
	}
	return &t, nil
}

// serialAsText writes a spreadsheet's serial date as a day, with a time of day if the number has a fraction.
func (c *calendar) serialAsText(cell string) string {
	days, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // The pattern serial has matched the cell.
	t, _ := excelize.ExcelDateToTime(days, c.from1904)                    // Only a negative number fails.
	if days == math.Trunc(days) {
		return t.Format(time.DateOnly)
	}
	return t.Round(time.Second).Format(time.DateTime)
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
