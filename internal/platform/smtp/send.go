package smtp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

// Timeout bounds the whole of a Send.
const Timeout = 30 * time.Second

// ErrBadRecipient means that the address cannot get mail, so another attempt would fail too.
var ErrBadRecipient = errors.New("the address was refused")

// Send returns nil once the server has accepted the message. Its error never holds the password.
func (s Server) Send(ctx context.Context, m Message) error {
	msg, err := m.encode()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err = s.converse(ctx, msg)
	switch {
	case msg.IsDelivered(): // A failure to say goodbye is no reason to send the message again.
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the mail server %s did not answer in time", s)
	case refusesRecipient(err):
		return fmt.Errorf("%w: %s", ErrBadRecipient, s.explain(err))
	default:
		return fmt.Errorf("the mail server %s: %s", s, s.explain(err))
	}
}

// converse owns the connection, because the library neither closes it after a failed greeting nor heeds ctx.
func (s Server) converse(ctx context.Context, msg *gomail.Msg) error {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", s.String())
	if err != nil {
		return err
	}
	defer socket.Close()
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()

	conn := socket
	config := &tls.Config{ServerName: s.host, RootCAs: s.roots, MinVersion: tls.VersionTLS12}
	policy := gomail.NoTLS
	switch s.security {
	case startTLS:
		policy = gomail.TLSMandatory
	case implicitTLS:
		conn = tls.Client(socket, config)
	case plainText:
	}
	options := []gomail.Option{
		gomail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return conn, nil }),
		gomail.WithTLSPolicy(policy), gomail.WithTLSConfig(config), gomail.WithTimeout(Timeout), gomail.WithoutNoop(), gomail.WithoutRset(),
	}
	if s.user != "" {
		// UnmarshalText has made sure that the password crosses no network unencrypted.
		options = append(options, gomail.WithUsername(s.user), gomail.WithPassword(s.password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc))
	}
	client, err := gomail.NewClient(s.host, options...)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, msg)
}

// policyRefusal matches the answers of a server that wants a login, or does not relay for Keyward.
var policyRefusal = regexp.MustCompile(`(?i)\b(530|554|5\.7\.\d+)[ -]|relay(ing)? (access )?(not|denied)|authenticat`)

// refusesRecipient reports whether the server has refused the address itself, and not for a reason that an
// operator can mend.
func refusesRecipient(err error) bool {
	e, ok := errors.AsType[*gomail.SendError](err)
	return ok && e.Reason == gomail.ErrSMTPRcptTo && e.ErrorCode() >= 500 && !policyRefusal.MatchString(serverWords(e))
}

// serverWords returns an error without the library's notes on the message.
func serverWords(err error) string {
	text, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "send failed: "), ", affected ")
	return text
}

// explain returns the server's words without the password.
func (s Server) explain(err error) string {
	if s.password == "" {
		return serverWords(err)
	}
	return strings.ReplaceAll(serverWords(err), s.password, "[password]")
}
