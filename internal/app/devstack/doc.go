// Package devstack runs private Postgres and Redis servers on loopback, for
// `keyward dev` and for tests, and a standby or a pooler beside Postgres.
//
// Each server is a child in a process group of its own, so Ctrl-C reaches only
// the caller, which can drain its requests before it stops them. No server
// outlives the caller, even one that dies of SIGKILL.
//
// A context passed to this package bounds the start, not the life of the
// server. Start and Stop must not be called concurrently on one server.
package devstack
