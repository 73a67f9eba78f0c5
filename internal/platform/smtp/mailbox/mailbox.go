// Package mailbox is an SMTP server on loopback that keeps what it is sent, for `keyward dev` and for tests.
package mailbox

import (
	"cmp"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-smtp"
)

const (
	maxMessages     = 200
	maxMessageBytes = 1 << 20
)

// Message is a mail as a mail program would show it.
type Message struct {
	ReceivedAt time.Time
	// To lists the recipients of the envelope, separated by commas.
	From, To      string
	Subject, Body string
	Header        mail.Header
}

// Mailbox keeps the latest messages in memory.
type Mailbox struct {
	server   *smtp.Server
	listener net.Listener
	serving  sync.WaitGroup

	mu       sync.Mutex
	messages []Message
	// The refusals are nil while the mailbox accepts mail.
	recipientRefusal, contentRefusal error
}

// Start listens on a free port. The caller closes the mailbox.
func Start() (*Mailbox, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &Mailbox{listener: listener}
	b.server = smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{box: b}, nil }))
	b.server.Domain = "localhost"
	b.server.MaxMessageBytes = maxMessageBytes
	b.server.EnableSMTPUTF8 = true
	b.server.ErrorLog = log.New(io.Discard, "", 0)
	b.serving.Go(func() { _ = b.server.Serve(listener) })
	return b, nil
}

// Close stops the server.
func (b *Mailbox) Close() error {
	err := b.server.Close()
	_ = b.listener.Close() // The server knows its listener only once Serve has begun.
	b.serving.Wait()
	return err
}

// URL returns the value for SMTP_URL.
func (b *Mailbox) URL() string { return "smtp://" + b.listener.Addr().String() }

// Messages returns the messages, oldest first.
func (b *Mailbox) Messages() []Message {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.messages)
}

// RefuseRecipients gives every further recipient this answer.
func (b *Mailbox) RefuseRecipients(code int, text string) {
	b.refuse(&smtp.SMTPError{Code: code, Message: text}, nil)
}

// RefuseContent gives every further message this answer, once it has been read.
func (b *Mailbox) RefuseContent(code int, text string) {
	b.refuse(nil, &smtp.SMTPError{Code: code, Message: text})
}

// Accept ends the refusals.
func (b *Mailbox) Accept() { b.refuse(nil, nil) }

func (b *Mailbox) refuse(recipient, content error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recipientRefusal = recipient
	b.contentRefusal = content
}

// session is one connection.
type session struct {
	box        *Mailbox
	recipients []string
}

func (s *session) Reset()                             { s.recipients = nil }
func (*session) Logout() error                        { return nil }
func (*session) Mail(string, *smtp.MailOptions) error { return nil }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.recipients = append(s.recipients, to)
	s.box.mu.Lock()
	defer s.box.mu.Unlock()
	return s.box.recipientRefusal
}

func (s *session) Data(r io.Reader) error {
	m, err := read(r)
	if err != nil {
		return err
	}
	m.To = strings.Join(s.recipients, ", ")
	b := s.box
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.contentRefusal != nil {
		return b.contentRefusal
	}
	b.messages = append(b.messages, m)
	b.messages = b.messages[max(0, len(b.messages)-maxMessages):]
	return nil
}

func read(r io.Reader) (Message, error) {
	raw, err := mail.ReadMessage(r)
	if err != nil {
		return Message{}, err
	}
	if raw.Header.Get("Content-Transfer-Encoding") == "quoted-printable" {
		raw.Body = quotedprintable.NewReader(raw.Body)
	}
	body, err := io.ReadAll(raw.Body)
	return Message{
		ReceivedAt: time.Now(),
		From:       decode(raw.Header.Get("From")),
		Subject:    decode(raw.Header.Get("Subject")),
		Body:       strings.ReplaceAll(string(body), "\r\n", "\n"),
		Header:     raw.Header,
	}, err
}

// decode returns a header as it is if it cannot be decoded.
func decode(header string) string {
	decoded, _ := new(mime.WordDecoder).DecodeHeader(header)
	return cmp.Or(decoded, header)
}
