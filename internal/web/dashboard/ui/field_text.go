package ui

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"keyward/internal/license"
)

func checkText(on bool) string {
	if on {
		return "on"
	}
	return ""
}

// LimitText returns a limit as a form shows it. No limit is the empty string.
func LimitText(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

var (
	periodUnits = map[string]string{
		"year": "P%dY", "month": "P%dM", "week": "P%dW", "day": "P%dD", "hour": "PT%dH", "minute": "PT%dM", "second": "PT%dS",
	}
	periodInWords = regexp.MustCompile(`^(\d{1,9})\s*([a-z]+?)s?$`)
)

// PeriodText writes a period of one unit in words, such as "14 days". Any other period stays in ISO 8601.
func PeriodText(p license.Period) string {
	n, _ := strconv.Atoi(strings.Trim(string(p), "PTYMWDHS"))
	for unit, form := range periodUnits {
		if fmt.Sprintf(form, n) == string(p) {
			return strings.ReplaceAll(Plural(n, unit), ",", "")
		}
	}
	return string(p)
}

// ParsePeriod turns words such as "14 days" into ISO 8601. Other text is passed on for the use case to
// validate.
func ParsePeriod(typed string) (license.Period, error) {
	if m := periodInWords.FindStringSubmatch(strings.ToLower(typed)); m != nil && periodUnits[m[2]] != "" {
		n, err := strconv.Atoi(m[1])
		return license.Period(fmt.Sprintf(periodUnits[m[2]], n)), err
	}
	return license.Period(typed), nil
}
