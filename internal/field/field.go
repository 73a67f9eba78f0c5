// Package field holds the rules that fields of every resource share.
package field

import (
	"crypto/rand"
	"encoding/base32"
	"errors"
	"net/mail"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MaxName is the most characters that a name may have.
const MaxName = 255

// NewID returns a random identifier with a prefix that names its kind.
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text()) }

// sortable uses the same characters as NewID, but in ASCII order, so that encoded ids sort like the
// bytes that they encode.
var sortable = base32.NewEncoding("234567abcdefghijklmnopqrstuvwxyz").WithPadding(base32.NoPadding)

// NextID returns an identifier that sorts after all those that it has returned before in this
// process.
func NextID(prefix string) string {
	id := uuid.Must(uuid.NewV7())
	return prefix + sortable.EncodeToString(id[:])
}

// Trim removes what copying and pasting leaves around a value: white space,
// zero-width spaces, marks of direction and byte-order marks.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || (r > unicode.MaxASCII && (r == '\u200b' || r == '\u2060' || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r)))
	})
}

// Name trims a name in any script, and checks that it is one line of 1 to
// MaxName characters.
func Name(s string) (string, error) {
	s = Trim(s)
	switch {
	case s == "":
		return "", errors.New("must not be empty")
	case !utf8.ValidString(s):
		return "", errors.New("must be UTF-8")
	case utf8.RuneCountInString(s) > MaxName:
		return "", errors.New("must be at most 255 characters")
	case strings.ContainsFunc(s, unicode.IsControl):
		return "", errors.New("must not hold control characters")
	}
	return s, nil
}

// Visible reports whether s is made of visible ASCII characters alone.
func Visible(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}

var errEmail = errors.New("must be one e-mail address, such as name@example.com")

// Email returns the address in s, which may be pasted with a name or as a link. The part before the @ is in
// quotes only if it needs them, so Email takes its own result unchanged.
func Email(s string) (string, error) {
	parsed, err := mail.ParseAddress(strings.TrimPrefix(Trim(s), "mailto:"))
	if err != nil {
		return "", errEmail
	}
	address, err := Name(parsed.Address)
	if err != nil {
		return "", err
	}
	if strings.LastIndexByte(address, '@') == 0 {
		return "", errEmail
	}
	return quoteAddress(address), nil
}

var errSender = errors.New("must be one e-mail address, with or without a name, such as Acme <licenses@example.com>")

// Sender returns the address in s together with its name, if it has one. The name is in quotes only if it needs them.
func Sender(s string) (string, error) {
	s, err := Name(s)
	if err != nil {
		return "", err
	}
	parsed, err := mail.ParseAddress(s)
	if name, address, ok := strings.Cut(s, "<"); err != nil && ok && !strings.ContainsAny(name, `"@`) {
		// A name such as Acme, Inc. is usually typed without the quotes that it needs.
		parsed, err = mail.ParseAddress(quoteName(Trim(name)) + " <" + address)
	}
	if err != nil || strings.ContainsFunc(parsed.Name, unicode.IsControl) {
		return "", errSender
	}
	address := quoteAddress(parsed.Address)
	switch {
	case parsed.Name == "":
		return address, nil
	case strings.ContainsAny(parsed.Name, `()<>[]:;@\,."=`):
		return quoteName(parsed.Name) + " <" + address + ">", nil
	}
	return parsed.Name + " <" + address + ">", nil
}

func quoteName(name string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
}

// ExportedEmail is Email for an address from an export, which may lack the quotes that it needs.
func ExportedEmail(s string) (string, error) {
	if address, err := Email(s); err == nil && address == s {
		return s, nil
	}
	if address, err := Email(quoteAddress(s)); err == nil {
		return address, nil
	}
	return Name(s)
}

func quoteAddress(address string) string {
	inBrackets := (&mail.Address{Address: address}).String()
	return inBrackets[1 : len(inBrackets)-1]
}

// Fold returns the form in which text is compared in searches: case-folded, and normalized to
// Unicode NFKC.
func Fold(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
		return cases.Fold().String(norm.NFKC.String(s))
	}
	return strings.ToLower(s)
}
