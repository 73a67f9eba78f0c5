-- +goose Up
-- The sender of the consumer's mail. A consumer without one sends none.
ALTER TABLE consumers ADD COLUMN mail_from text NOT NULL DEFAULT '';

-- The queue of mail, and the log of what became of it. A row holds no text and no key.
CREATE TABLE mails (
    id           uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    consumer_id  text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    kind         text COLLATE "C" NOT NULL CONSTRAINT mails_kind CHECK (kind IN ('key', 'expiry', 'updates', 'recovery')),
    -- A recovery is about an address, and has no license.
    license_id   text COLLATE "C" REFERENCES licenses ON DELETE CASCADE,
    -- The address of the latest attempt. Before the first, it is the address at the time of queueing.
    recipient    text NOT NULL,
    -- The date that a reminder announces.
    ends_at      timestamptz,
    state        text NOT NULL DEFAULT 'waiting' CONSTRAINT mails_state CHECK (state IN ('waiting', 'sent', 'failed')),
    -- How often the mail has been claimed. The number also identifies the latest claim.
    attempts     integer NOT NULL DEFAULT 0,
    -- When a replica may next claim the mail. For a claimed mail, this is the end of the lease.
    due_at       timestamptz NOT NULL DEFAULT now(),
    -- Why the latest attempt failed, and whether the cause is the operator's to mend.
    error        text NOT NULL DEFAULT '',
    server_fault boolean NOT NULL DEFAULT false,
    created_at   timestamptz NOT NULL DEFAULT now(),
    updated_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX mails_waiting ON mails (consumer_id, kind, due_at) WHERE state = 'waiting';
CREATE INDEX mails_by_consumer ON mails (consumer_id, created_at, id);
CREATE INDEX mails_by_age ON mails (created_at);
CREATE INDEX mails_in_trouble ON mails (consumer_id, created_at, id) WHERE error <> '';
-- A date gets one reminder. Other mail has no date, and so never conflicts here.
CREATE UNIQUE INDEX mails_one_reminder ON mails (license_id, kind, ends_at);
CREATE UNIQUE INDEX mails_one_waiting_key ON mails (license_id) WHERE kind = 'key' AND state = 'waiting';

-- The texts that a vendor has put in place of the defaults.
CREATE TABLE mail_texts (
    consumer_id text COLLATE "C" NOT NULL REFERENCES consumers ON DELETE CASCADE,
    kind        text COLLATE "C" NOT NULL,
    subject     text NOT NULL,
    body        text NOT NULL,
    PRIMARY KEY (consumer_id, kind)
);

-- The license's dates up to this time need no reminder. The licenses that exist get none for the coming week.
ALTER TABLE licenses ADD COLUMN reminders_after timestamptz NOT NULL DEFAULT now() + interval '168 hours';
ALTER TABLE licenses ALTER reminders_after SET DEFAULT now();
CREATE INDEX licenses_to_remind_of_expiry ON licenses (expires_at) WHERE expires_at > reminders_after;
CREATE INDEX licenses_to_remind_of_updates ON licenses (updates_until) WHERE updates_until > reminders_after;

-- +goose Down
ALTER TABLE licenses DROP COLUMN reminders_after;
DROP TABLE mail_texts, mails;
ALTER TABLE consumers DROP COLUMN mail_from;
