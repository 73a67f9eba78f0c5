package ui

import (
	"strings"

	"keyward/internal/web/transfer"
)

const unlimited = "unlimited"

// SeatLimitText is like LimitText, but has a word for the number that lifts a plan's limit.
func SeatLimitText(n *int) string {
	if n != nil && *n == transfer.UnlimitedSeats {
		return unlimited
	}
	return LimitText(n)
}

// ParseSeatLimit reads what SeatLimitText writes.
func ParseSeatLimit(typed string) (int, error) {
	if strings.EqualFold(typed, unlimited) {
		return transfer.UnlimitedSeats, nil
	}
	return ParseNumber(typed)
}
