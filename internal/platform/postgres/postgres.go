// Package postgres connects to the database, shares its connections out, migrates
// it and reads its errors.
package postgres

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/multitracer"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

// connections is what one replica may open, unless the URL sets pool_max_conns.
const connections = 16

// DB is a replica's connections to the primary. Its own methods use the general pool.
type DB struct {
	*Pool
	// Validation is reserved for the reads that shipped software and the token check wait for.
	Validation *Pool
	// probe is reserved for health checks, so that a busy pool is not mistaken for an outage.
	probe *Pool

	reconnected atomic.Int64
	// reach knows whether the server answers at all.
	reach *reachability
	// stalled is set while commits wait for a synchronous standby that does not answer.
	stalled atomic.Bool
	// doubted is set after a commit whose outcome is unknown.
	doubted atomic.Bool
	// standby is nil if there is none.
	standby *standby
}

// Open returns a DB that connects in the background, reads times in UTC and gives
// no statement longer than timeout.
func Open(ctx context.Context, url string, timeout time.Duration, tracers ...pgx.QueryTracer) (*DB, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("DATABASE_URL: %w", err)
	}
	if cfg.ConnConfig.ValidateConnect == nil {
		cfg.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	return open(ctx, cfg, timeout, tracers)
}

func open(ctx context.Context, cfg *pgxpool.Config, timeout time.Duration, tracers []pgx.QueryTracer) (db *DB, err error) {
	if !strings.Contains(cfg.ConnString(), "pool_max_conns") {
		cfg.MaxConns = connections
	}
	db = &DB{reach: newReachability()}
	conn := cfg.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = timeout
	}
	conn.Tracer = multitracer.New(append(tracers, deadlines{timeout}, demotion{db})...)
	cfg.BeforeConnect = guardCancels
	cfg.AfterConnect = prepare
	// Close idle connections soon, because the server may need them for another replica.
	cfg.MaxConnIdleTime = min(cfg.MaxConnIdleTime, 20*time.Second)
	cfg.HealthCheckPeriod = min(cfg.HealthCheckPeriod, 5*time.Second)

	validation := min(max(cfg.MaxConns/4, 1), 3)
	general := max(cfg.MaxConns-validation-1, 1)
	db.Pool, err = db.newPool(ctx, cfg, general, cfg.MinConns, timeout)
	if err != nil {
		return nil, err
	}
	// One connection for validations is opened now, in case the server has none to spare later.
	db.Validation, err = db.newPool(ctx, cfg, validation, 1, timeout)
	if err != nil {
		return nil, err
	}
	db.probe, err = db.newPool(ctx, cfg, 1, 0, timeout)
	return db, err
}

// prepare sets a new connection up. It registers the codecs for times and JSON. It makes READ
// COMMITTED the default isolation, and has the server drop a client that stops reading.
//
// Behind a pooler the session is shared with other clients, so those two settings are skipped.
// There, Pool repeats a statement that fails under a stricter isolation.
func prepare(ctx context.Context, conn *pgx.Conn) error {
	conn.TypeMap().RegisterType(&pgtype.Type{
		Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
	})
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "json", OID: pgtype.JSONOID, Codec: &pgtype.JSONCodec{
		Marshal:   func(v any) ([]byte, error) { return json.Marshal(v) },
		Unmarshal: func(data []byte, v any) error { return json.Unmarshal(data, v) },
	}})
	ctx, cancel := context.WithTimeout(ctx, conn.Config().ConnectTimeout)
	defer cancel()
	return conn.PgConn().Exec(ctx, `SELECT set_config('default_transaction_isolation', 'read committed', false),
		set_config('tcp_user_timeout', '10s', false) WHERE `+direct(conn)).Close()
}

// direct returns an SQL condition that is true unless the connection goes through a pooler. A
// pooler gives its clients a made-up process id, which differs from the server's.
func direct(conn *pgx.Conn) string { return fmt.Sprintf("pg_backend_pid() = %d", conn.PgConn().PID()) }

func (db *DB) pools() []*Pool { return []*Pool{db.Pool, db.Validation, db.probe} }

// Close waits for the connections in use, and closes all.
func (db *DB) Close() {
	for _, p := range db.pools() {
		p.conns.Close()
	}
	if db.standby != nil {
		db.standby.Close()
	}
}
