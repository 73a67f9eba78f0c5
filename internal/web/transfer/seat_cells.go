package transfer

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"keyward/internal/field"
	"keyward/internal/license"
)

// listedSeat is a seat that a cell lists.
type listedSeat struct {
	Fingerprint string `json:"fingerprint,omitzero"`
	Domain      string `json:"domain,omitzero"`
}

func isListSeparator(r rune) bool { return strings.ContainsRune(",;|\n", r) }

// splitHosts splits a list of domains or URLs.
func splitHosts(cell string) []string {
	return strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || isListSeparator(r) })
}

func (d *draft) addFingerprints(cell string) error {
	if unlimited(cell) {
		return nil
	}
	if _, err := strconv.Atoi(cell); err == nil && len(cell) <= 3 {
		return errors.New("is a count, and this column must list the fingerprints of the seats")
	}
	for _, fingerprint := range strings.FieldsFunc(cell, isListSeparator) {
		if fingerprint = field.Trim(fingerprint); fingerprint != "" {
			d.seats = append(d.seats, listedSeat{Fingerprint: fingerprint})
		}
	}
	return nil
}

func (d *draft) addSites(cell string) error {
	if unlimited(cell) {
		return nil
	}
	if _, err := strconv.Atoi(cell); err == nil {
		return errors.New("is a count, and this column must list the sites")
	}
	for _, site := range splitHosts(cell) {
		host, err := license.Host(site)
		if err != nil {
			return errors.New("must list domains or URLs")
		}
		d.seats = append(d.seats, listedSeat{Domain: host})
		d.hasSites = true
	}
	return nil
}
