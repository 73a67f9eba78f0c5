// Package smtp hands plain-text messages to a mail server.
package smtp

import (
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// security is how a connection is encrypted. Neither kind of TLS ever falls back on plain text.
type security int

const (
	startTLS security = iota
	implicitTLS
	plainText
)

// Server is a mail server, and the account on it. The zero Server stands for none.
type Server struct {
	host           string
	port           int
	security       security
	user, password string
	// roots replaces the system's certificate authorities. Only tests set it.
	roots *x509.CertPool
}

// IsZero reports whether no server is set.
func (s Server) IsZero() bool { return s.host == "" }

// String returns the host and the port, and never the password.
func (s Server) String() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }

var errURL = errors.New("must be like smtp://user:password@mail.example.com:587 or smtps://…:465, " +
	"with any of / ? # % or a space in the password percent-encoded")

// UnmarshalText reads an smtp:// or smtps:// URL. Its errors repeat no part of the URL, which holds a password.
func (s *Server) UnmarshalText(text []byte) error {
	u, err := url.Parse(string(text))
	if err != nil || u.Hostname() == "" || (u.Path != "" && u.Path != "/") || strings.Contains(string(text), "#") {
		return errURL
	}
	server := Server{host: u.Hostname(), user: u.User.Username()}
	server.password, _ = u.User.Password()
	switch u.Scheme {
	case "smtp":
		server.port = 587
	case "smtps":
		server.port = 465
		server.security = implicitTLS
	default:
		return errURL
	}
	if u.Port() != "" {
		server.port, err = strconv.Atoi(u.Port())
		if err != nil || server.port < 1 || server.port > 65535 {
			return errURL
		}
	}

	withoutTLS := u.RawQuery == "tls=off"
	switch {
	case u.RawQuery != "" && (!withoutTLS || server.security == implicitTLS):
		return errors.New("takes no parameter but tls=off, and that only with smtp://")
	case (server.user == "") != (server.password == ""):
		return errors.New("must have both a user and a password, or neither")
	case server.security == startTLS && server.port == 465:
		return errors.New("must start with smtps:// for port 465, which speaks TLS from the first byte")
	case server.security == startTLS && isLoopback(server.host):
		server.security = plainText
	case withoutTLS && server.password != "":
		return errors.New("must not have tls=off together with a password, which would cross the network unencrypted")
	case withoutTLS:
		server.security = plainText
	}
	*s = server
	return nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && addr.IsLoopback())
}
