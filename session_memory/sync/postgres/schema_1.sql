-- Version 1 of the hub. A released version is never edited: a change is a new file, which `hub init` applies.
-- The rules repeat those of access.py; tests/team/cases.py holds the two together.

CREATE SCHEMA session_memory;
SET LOCAL search_path = session_memory;

CREATE TABLE hub (
    version integer NOT NULL,
    secret uuid NOT NULL DEFAULT gen_random_uuid()  -- members' passwords derive from it
);
INSERT INTO hub (version) VALUES (0);

CREATE TABLE members (
    name text PRIMARY KEY,
    login name NOT NULL UNIQUE,
    role text NOT NULL CHECK (role IN ('reader', 'developer', 'admin')),
    projects text[] NOT NULL
);
CREATE UNIQUE INDEX ON members (lower(name));

CREATE TABLE tokens (hash text PRIMARY KEY, name text NOT NULL, role text NOT NULL, projects text[] NOT NULL);
CREATE UNIQUE INDEX ON tokens (lower(name));

CREATE DOMAIN ids AS text[] NOT NULL DEFAULT '{}'
    CHECK (VALUE::text ~ '^\{([0-9a-hjkmnp-tv-z]{12},?)*\}$' AND cardinality(VALUE) <= 1000);

CREATE TABLE entries (
    id text COLLATE "C" PRIMARY KEY CHECK (id ~ '^[0-9a-hjkmnp-tv-z]{12}$'),
    at timestamptz NOT NULL CHECK (at BETWEEN '0002-01-01Z' AND '9998-01-01Z'),
    kind text NOT NULL DEFAULT 'event' CHECK (length(kind) <= 200),
    actor text,  -- none: the owner of a server's workspace
    scope text NOT NULL CHECK (scope IN ('user', 'project', 'org')),
    project text CHECK (length(project) <= 200),
    supersedes ids,
    retracts ids,
    purged boolean NOT NULL DEFAULT false,
    content text NOT NULL CHECK (length(content) <= 400000),
    details jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(details) = 'object' AND length(details::text) <= 400000),
    -- The hub alone sets the rest.
    reader text,  -- of an entry with the scope `user`
    erased boolean NOT NULL DEFAULT false,  -- a purged entry's row stays, so that it cannot come back
    pushed_by name NOT NULL DEFAULT session_user,
    position bigint GENERATED ALWAYS AS IDENTITY,
    transaction xid8 NOT NULL DEFAULT pg_current_xact_id(),
    CHECK (scope <> 'project' OR project IS NOT NULL),
    CHECK (cardinality(retracts) = CASE kind WHEN 'retraction' THEN 1 ELSE 0 END),
    CHECK (kind = 'retraction' OR NOT purged)
);
CREATE INDEX ON entries (transaction);

CREATE VIEW me WITH (security_barrier) AS SELECT name, role, projects FROM members WHERE login = session_user;

CREATE FUNCTION sees(member_name text, member_role text, member_projects text[], scope text, project text, reader text)
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN CASE scope
    WHEN 'org' THEN member_name IS NOT NULL
    WHEN 'project' THEN project = ANY (member_projects)
    ELSE coalesce(reader = member_name, member_role = 'admin')
END IS TRUE;

-- It raises its refusals, so that the member learns the reason.
CREATE FUNCTION may_write(new entries) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = session_memory, pg_temp AS $$
DECLARE
    member members;
    target entries;
    target_id text;
    retraction boolean := new.kind = 'retraction';
    scopes text[] := '{user,project,org}';
BEGIN
    SELECT * INTO member FROM members WHERE login = session_user;
    IF NOT FOUND OR new.actor IS DISTINCT FROM member.name THEN
        RAISE insufficient_privilege USING message = 'actor: a member writes under their own name only';
    ELSIF member.role = 'reader' THEN
        RAISE insufficient_privilege USING message = 'role: a reader may not write';
    ELSIF NOT retraction AND new.scope = 'org' AND member.role <> 'admin' THEN
        RAISE insufficient_privilege USING message = 'scope: only an admin may write to org';
    ELSIF NOT retraction AND new.scope = 'project' AND new.project <> ALL (member.projects) THEN
        RAISE insufficient_privilege USING message = 'project: only its members may write to it';
    END IF;
    FOREACH target_id IN ARRAY CASE WHEN retraction THEN new.retracts ELSE new.supersedes END::text[] LOOP
        SELECT * INTO target FROM entries WHERE id = target_id AND kind <> 'retraction';
        -- An admin may forget what they cannot read.
        IF NOT FOUND OR NOT (
            (retraction AND member.role = 'admin')
            OR sees(member.name, member.role, member.projects, target.scope, target.project, target.reader)
        ) THEN
            RAISE insufficient_privilege USING message = format('there is no event %s', target_id);
        ELSIF member.role <> 'admin' AND target.actor IS DISTINCT FROM member.name THEN
            RAISE insufficient_privilege USING message = 'only its author or an admin may correct or forget an event';
        ELSIF retraction AND NOT (new.purged AND new.supersedes <@ target.supersedes OR new.supersedes = '{}') THEN
            RAISE insufficient_privilege USING message = 'a retraction corrects nothing';
        ELSIF (retraction OR array_position(scopes, new.scope) <= array_position(scopes, target.scope))
            AND (new.scope <> target.scope OR (new.scope = 'project' AND new.project <> target.project)) THEN
            RAISE insufficient_privilege USING message = 'scope: it must reach everyone who sees the event it changes';
        END IF;
    END LOOP;
    RETURN true;
END $$;

ALTER TABLE entries ENABLE ROW LEVEL SECURITY;
CREATE POLICY reading ON entries FOR SELECT USING (
    sees((SELECT name FROM me), (SELECT role FROM me), (SELECT projects FROM me), scope, project, reader)
);
CREATE POLICY writing ON entries FOR INSERT WITH CHECK (may_write(entries));

-- A member who has left a project no longer sees what they wrote there, and must not send it again.
CREATE VIEW my_ids WITH (security_barrier) AS SELECT id FROM entries WHERE actor = (SELECT name FROM me);

CREATE FUNCTION set_reader() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = session_memory, pg_temp AS $$
BEGIN
    new.reader := new.actor;
    IF new.kind = 'retraction' THEN
        new.reader := (SELECT reader FROM entries WHERE id = new.retracts[1]);
    END IF;
    RETURN new;
END $$;
CREATE TRIGGER set_reader BEFORE INSERT ON entries FOR EACH ROW WHEN (new.scope = 'user') EXECUTE FUNCTION set_reader();

CREATE FUNCTION erase() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = session_memory, pg_temp AS $$
DECLARE
    target entries := (SELECT entry FROM entries entry WHERE id = new.retracts[1]);
    citation text := '^.*\[(\w{12}, ?)*' || target.id || '(, ?\w{12})*\].*$';
BEGIN
    -- Only what came later can derive from it. Otherwise one could purge any text by first posting it oneself.
    UPDATE entries SET erased = true, content = '', details = '{}'
    WHERE id = target.id OR (position > target.position AND details -> 'cites' ? target.id);
    UPDATE entries SET content = 'Forgotten' WHERE retracts[1] = target.id AND NOT purged;
    UPDATE entries SET content = replace(
        regexp_replace(content, citation, '[purged]', 'gn'),
        CASE WHEN length(target.content) >= 12 THEN target.content ELSE '[purged]' END,
        '[purged]'
    )
    WHERE kind = 'summary' AND NOT erased AND position > target.position
        AND (strpos(content, target.id) > 0 OR strpos(content, target.content) > 0)
        AND CASE target.scope
            WHEN 'user' THEN actor IS NOT DISTINCT FROM target.actor
            WHEN 'project' THEN project = target.project
            ELSE true
        END;
    RETURN NULL;
END $$;
CREATE TRIGGER erase AFTER INSERT ON entries FOR EACH ROW WHEN (new.purged) EXECUTE FUNCTION erase();

CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY session_memory;
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT ON entries EXECUTE FUNCTION announce();
CREATE TRIGGER announce AFTER UPDATE ON members EXECUTE FUNCTION announce();

-- These go to every role, since the policies give nothing to one that is not in `members`.
REVOKE ALL ON ALL TABLES IN SCHEMA session_memory FROM PUBLIC;
REVOKE ALL ON FUNCTION set_reader, erase, announce FROM PUBLIC;
GRANT USAGE ON SCHEMA session_memory TO PUBLIC;
GRANT SELECT (version) ON hub TO PUBLIC;
GRANT SELECT ON me, my_ids, entries TO PUBLIC;
GRANT INSERT (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details) ON entries TO PUBLIC;
