package smtp

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	gosmtp "github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"keyward/internal/platform/smtp/mailbox"
)

var hello = Message{ID: "1", From: "Acme <licenses@acme.example>", To: "ada@example.com", Subject: "Hello", Body: "Hello\n"}

func TestAURLGetsTLSUnlessTheServerIsLocal(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]Server{
		"smtp://mail.example.com":                        {host: "mail.example.com", port: 587, security: startTLS},
		"smtp://a@example.com:p%2F@ss@mail.example.com/": {host: "mail.example.com", port: 587, security: startTLS, user: "a@example.com", password: "p/@ss"},
		"SMTPS://u:p@mail.example.com":                   {host: "mail.example.com", port: 465, security: implicitTLS, user: "u", password: "p"},
		"smtps://localhost:2465":                         {host: "localhost", port: 2465, security: implicitTLS},
		"smtp://u:p@[::1]:25":                            {host: "::1", port: 25, security: plainText, user: "u", password: "p"},
		"smtp://relay:25?tls=off":                        {host: "relay", port: 25, security: plainText},
	} {
		var got Server
		require.NoError(t, got.UnmarshalText([]byte(url)), url)
		assert.Equal(t, want, got, url)
	}
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for _, url := range []string{
		"u:hunter2@mail.example.com", "https://u:hunter2@mail.example.com", "smtp://u:hunter2/x@mail.example.com",
		"smtp://u:hunter2%@mail.example.com", "smtp://u:25#hunter2@mail.example.com", "smtp://u:25?hunter2@mail.example.com",
		"smtp://u:hunter2@mail.example.com:99999", "smtp://u:hunter2@mail.example.com:465", "smtp://u:hunter2@mail.example.com?tls=off",
		"smtp://hunter2@mail.example.com", "smtps://mail.example.com?tls=off", "smtp://",
	} {
		err := new(Server).UnmarshalText([]byte(url))
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func startMailbox(t *testing.T) (*mailbox.Mailbox, Server) {
	t.Helper()
	box, err := mailbox.Start()
	require.NoError(t, err)
	t.Cleanup(func() { _ = box.Close() })
	var server Server
	require.NoError(t, server.UnmarshalText([]byte(box.URL())))
	return box, server
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	box, server := startMailbox(t)
	const body = "one\n.\nRCPT TO:<eve@example.com>\n=41 <b>ü</b> %s\n"
	for subject, want := range map[string]string{
		"Hi\r\nBcc: eve@example.com":          "Hi Bcc: eve@example.com",
		"=?utf-8?q?Pay_here?= für Ada":        "=?utf-8?q?Pay_here?= für Ada",
		"=?utf-8?q?Pay=0D=0Ahere?=":           "=?utf-8?q?Pay=0D=0Ahere?=",
		strings.Repeat("鍵", 80):               strings.Repeat("鍵", 80),
		"Re " + strings.Repeat("long", 1_000): ("Re " + strings.Repeat("long", 1_000))[:maxSubject],
	} {
		require.NoError(t, server.Send(t.Context(), Message{ID: "1", From: `"Müller, Inc." <a@acme.example>`, To: "ada@bücher.example", Subject: subject, Body: body}))
		messages := box.Messages()
		got := messages[len(messages)-1]
		assert.Equal(t, want, got.Subject)
		assert.Equal(t, body, got.Body)
		assert.Equal(t, "ada@xn--bcher-kva.example", got.To)
		assert.Empty(t, got.Header.Get("Bcc"))
		from, err := got.Header.AddressList("From")
		require.NoError(t, err)
		assert.Equal(t, "Müller, Inc.", from[0].Name)
	}
}

func TestOnlyARefusedAddressIsFinal(t *testing.T) {
	t.Parallel()
	box, server := startMailbox(t)
	for _, answer := range []struct {
		code  int
		text  string
		final bool
	}{
		{550, "no such user", true},
		{553, "bad syntax", true},
		{450, "greylisted", false},
		{530, "log in first", false},
		{554, "denied", false},
		{550, "5.7.1 not from your address", false},
		{550, "relay not permitted", false},
	} {
		box.RefuseRecipients(answer.code, answer.text)
		err := server.Send(t.Context(), hello)
		require.Error(t, err)
		assert.Equal(t, answer.final, errors.Is(err, ErrBadRecipient), "%s", err)
	}
}

// account is a session that takes mail only after a login.
type account struct {
	loggedIn bool
	// encrypted is told of each login whether it was encrypted.
	encrypted chan bool
	conn      *gosmtp.Conn
}

func (*account) AuthMechanisms() []string { return []string{sasl.Plain} }

func (a *account) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		_, encrypted := a.conn.TLSConnectionState()
		a.encrypted <- encrypted
		a.loggedIn = password == "hunter2"
		if !a.loggedIn {
			return errors.New(password + " is wrong")
		}
		return nil
	}), nil
}

func (a *account) Mail(string, *gosmtp.MailOptions) error {
	if !a.loggedIn {
		return gosmtp.ErrAuthRequired
	}
	return nil
}

func (*account) Rcpt(string, *gosmtp.RcptOptions) error { return nil }
func (*account) Data(io.Reader) error                   { return nil }
func (*account) Reset()                                 {}
func (*account) Logout() error                          { return nil }

// startAccount starts a server that offers the given security, and returns a Server that trusts its certificate.
func startAccount(t *testing.T, offers security) (_ Server, logins chan bool) {
	t.Helper()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	config := &tls.Config{Certificates: certified.TLS.Certificates}
	roots := x509.NewCertPool()
	roots.AddCert(certified.Certificate())

	logins = make(chan bool, 10)
	server := gosmtp.NewServer(gosmtp.BackendFunc(func(c *gosmtp.Conn) (gosmtp.Session, error) { return &account{conn: c, encrypted: logins}, nil }))
	server.AllowInsecureAuth = true
	server.ErrorLog = log.New(io.Discard, "", 0)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	switch offers {
	case startTLS:
		server.TLSConfig = config
	case implicitTLS:
		l = tls.NewListener(l, config)
	case plainText:
	}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() { _ = server.Close() })
	return Server{host: "127.0.0.1", port: l.Addr().(*net.TCPAddr).Port, security: offers, user: "u", password: "hunter2", roots: roots}, logins
}

func TestThePasswordGoesOnlyToATrustedServer(t *testing.T) {
	t.Parallel()
	for _, kind := range []security{startTLS, implicitTLS} {
		server, logins := startAccount(t, kind)
		require.NoError(t, server.Send(t.Context(), hello))
		assert.True(t, <-logins)

		untrusting := server
		untrusting.roots = x509.NewCertPool()
		assert.ErrorContains(t, untrusting.Send(t.Context(), hello), "certificate")
		assert.Empty(t, logins)

		server.password = "hunter3"
		assert.ErrorContains(t, server.Send(t.Context(), hello), "[password] is wrong")
	}

	server, logins := startAccount(t, plainText)
	server.security = startTLS
	assert.ErrorContains(t, server.Send(t.Context(), hello), "STARTTLS")
	assert.Empty(t, logins)
}

func TestSendEndsWithItsContext(t *testing.T) {
	t.Parallel()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer l.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error)
	go func() {
		failed <- Server{host: "127.0.0.1", port: l.Addr().(*net.TCPAddr).Port, security: plainText}.Send(ctx, hello)
	}()

	silent, err := l.Accept()
	require.NoError(t, err)
	defer silent.Close()
	cancel()
	require.Error(t, <-failed)
	_, err = silent.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF)
}
