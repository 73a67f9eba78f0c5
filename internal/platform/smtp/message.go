package smtp

import (
	"encoding/base64"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	gomail "github.com/wneessen/go-mail"
	"golang.org/x/net/idna"
)

// maxSubject keeps a subject without spaces within the 998 bytes that a header's line may have.
const maxSubject = 500

// Message is a mail to one recipient. The subject and the body may hold any text.
type Message struct {
	// ID is unique, and is the same for each attempt, so that a mail program can drop a duplicate.
	ID            string
	From, To      string
	Subject, Body string
}

func (m Message) encode() (*gomail.Msg, error) {
	from, err := parseAddress(m.From)
	if err != nil {
		return nil, fmt.Errorf("the sender is no e-mail address: %w", err)
	}
	to, err := parseAddress(m.To)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadRecipient, err)
	}
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(from)
	msg.ToMailAddress(to)
	msg.Subject(subjectText(m.Subject))
	msg.SetMessageIDWithValue(m.ID + from.Address[strings.LastIndexByte(from.Address, '@'):])
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // This keeps out-of-office replies away.
	msg.SetBodyString(gomail.TypeTextPlain, m.Body)
	return msg, nil
}

// parseAddress spells the domain in ASCII, which every mail server takes.
func parseAddress(s string) (*mail.Address, error) {
	a, err := mail.ParseAddress(s)
	if err != nil {
		return nil, err
	}
	at := strings.LastIndexByte(a.Address, '@') + 1
	domain, err := idna.Lookup.ToASCII(a.Address[at:])
	a.Address = a.Address[:at] + domain
	return a, err
}

// subjectText makes one line of a subject. The library encodes what is not ASCII, but it passes on text that
// only looks like an encoded word, which a mail program would then decode. Such a subject is encoded here.
func subjectText(subject string) string {
	words := strings.FieldsFunc(subject, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := fmt.Sprintf("%.*s", maxSubject, strings.Join(words, " "))
	if !strings.Contains(line, "=?") {
		return line
	}
	const runesPerWord = 11 // An encoded word has at most 75 characters.
	var encoded []string
	for chunk := range slices.Chunk([]rune(line), runesPerWord) {
		encoded = append(encoded, "=?UTF-8?b?"+base64.StdEncoding.EncodeToString([]byte(string(chunk)))+"?=")
	}
	return strings.Join(encoded, " ")
}
