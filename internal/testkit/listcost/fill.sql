-- :n is the number of licenses. Row i of a table was made i seconds after 1700000000.
-- A value that one row has is on the oldest, and one that most have is missing from
-- the newest, so that a walk along the wrong index is a long one.

INSERT INTO consumers (id, name, provider, account, abilities, rate_limit_per_minute)
SELECT id, id, 'local', id, '{}', 1
FROM (SELECT unnest('{big,lapsed,banned,quiet,idle}'::text[]) UNION ALL SELECT 'small' || generate_series(0, :n / 100)) c (id);

INSERT INTO tokens (id, consumer_id, hash, name)
SELECT 'tok_' || i, CASE i WHEN 1 THEN 'quiet' ELSE 'big' END, sha256(i::text::bytea), '' FROM generate_series(1, :n / 100) i;

INSERT INTO plans (id, consumer_id, code, terms, by_domain, metered, created_at)
SELECT 'pln_' || code, owner, code, json_build_object('id', 'pln_' || code, 'code', code), false, false, to_timestamp(1700000000 + i * 100)
FROM generate_series(1, :n / 100) i, LATERAL (SELECT coalesce(('{one,most,absent}'::text[])[i], i::text), CASE i WHEN 4 THEN 'quiet' ELSE 'big' END) p (code, owner);

INSERT INTO licenses (id, consumer_id, key, name, domains, reference, folded_email, plan_id, suspended, expires_at, status_as_of, created_at)
SELECT 'lic_' || lpad(i::text, 26, '0'), owner, md5(i::text)::uuid, 'Shop ' || i,
    CASE WHEN i = 1 THEN '{one.example}' WHEN i < :n * 0.8 THEN '{most.example}' ELSE ARRAY[i || '.example', 'www.' || i || '.example'] END,
    CASE WHEN i = 1 THEN 'one' WHEN i < :n * 0.8 THEN 'most' ELSE '' END,
    CASE WHEN i = 1 THEN 'one@example.com' WHEN i < :n * 0.8 THEN 'most@example.com' ELSE '' END,
    CASE WHEN i = 1 THEN 'pln_one' WHEN i < :n * 0.8 AND owner = 'big' THEN 'pln_most' END,
    i = 2 OR owner = 'banned',
    CASE WHEN i = 3 OR owner = 'lapsed' AND i > 4 THEN now() - interval '1 day' WHEN i % 2 = 0 THEN now() + interval '1 year' END,
    -- A few have expired and are not yet marked as expired.
    CASE WHEN i < 40 THEN to_timestamp(0) ELSE now() END,
    to_timestamp(1700000000 + i)
FROM generate_series(1, :n) i, LATERAL (SELECT CASE
    WHEN i < 4 THEN 'big' WHEN i = 5 THEN 'quiet' WHEN i % 10 IN (3, 4) THEN 'lapsed' WHEN i % 10 = 6 THEN 'banned'
    WHEN i % 20 = 0 THEN 'small' || i / 100 ELSE 'big' END) o (owner);

INSERT INTO activations (license_id, fingerprint, id, domain, label, created_at)
SELECT 'lic_' || lpad((CASE WHEN i > :n / 10 THEN 1 ELSE i + 2 END)::text, 26, '0'), md5(i::text), 'act_' || lpad(i::text, 26, '0'), '', '',
    to_timestamp(1700000000 + i * 4)
FROM generate_series(1, :n / 4) i;

INSERT INTO events (id, position, type, consumer_id, subject_id, actor, details, created_at)
SELECT 'evt_' || lpad(i::text, 26, '0'), i,
    CASE WHEN i = 2 THEN 'license.rotated' WHEN i > :n * 0.4 AND i < :n * 1.6 THEN 'license.activated' ELSE 'license.created' END,
    CASE WHEN i = 1 THEN 'quiet' WHEN i % 20 = 0 THEN 'small' || i / 200 WHEN i > :n * 1.7 THEN 'lapsed' ELSE 'big' END,
    CASE WHEN i = 2 THEN 'one' WHEN i > :n * 0.4 AND i < :n * 1.6 THEN 'most' ELSE 'lic_' || i END,
    '{"type": "system"}', '{"name": "Shop", "domains": ["shop.example"]}', to_timestamp(1700000000 + i / 2)
FROM generate_series(1, :n * 2) i;

INSERT INTO requests (id, at, duration_us, provider_us, status, method, route, consumer_id, code)
SELECT lpad(to_hex(i), 32, '0')::uuid, to_timestamp(1700000000 + i), 1, 0,
    CASE WHEN i = 1 THEN 500 WHEN i < :n * 0.6 THEN 200 ELSE 304 END, 'GET', CASE WHEN i < :n * 0.6 THEN '/api/licenses' ELSE '/admin' END,
    CASE WHEN i = 1 THEN 'quiet' WHEN i < :n * 0.8 THEN 'big' ELSE 'small' || i / 100 END, ''
FROM generate_series(1, :n) i;

INSERT INTO operations (id, consumer_id, account, kind, async, idempotency_key, change, domain, license_id, state, lease, due_at,
    created_at, finished_at, actor)
SELECT 'op_' || lpad(i::text, 26, '0'), owner, owner, 'create', true, i, '{}',
    CASE WHEN i = 1 THEN 'www.one.example' WHEN i < :n * 0.15 THEN 'most.example' ELSE i || '.example' END, '', state, '', now(),
    to_timestamp(1700000000 + i * 4), CASE WHEN state IN ('succeeded', 'failed') THEN now() END,
    json_build_object('type', 'token', 'request_id', lpad(to_hex(i), 32, '0'))
FROM generate_series(1, :n / 4) i,
    LATERAL (SELECT CASE WHEN i = 3 THEN 'quiet' WHEN i < :n * 0.15 THEN 'big' WHEN i < :n * 0.2 THEN 'lapsed' ELSE 'small' || i / 100 END) o (owner),
    LATERAL (SELECT CASE WHEN i = 1 THEN 'failed' WHEN i = 2 THEN 'needs_review' WHEN owner = 'lapsed' THEN 'queued' ELSE 'succeeded' END) s (state);

INSERT INTO webhooks (id, consumer_id, url, events, secret) SELECT id, id, 'https://hooks.example', '{}', '' FROM consumers WHERE id !~ '^small';

INSERT INTO webhook_attempts (id, webhook_id, event_id, event_type, attempt, status, error, duration, created_at)
SELECT 'att_' || lpad(i::text, 26, '0'), CASE WHEN i = 1 THEN 'quiet' WHEN i < :n * 0.2 THEN 'big' ELSE 'lapsed' END,
    'evt_' || i, 'license.created', 1, 200, '', '0', to_timestamp(1700000000 + i * 4)
FROM generate_series(1, :n / 4) i;
