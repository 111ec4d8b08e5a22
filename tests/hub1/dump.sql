-- A hub of schema 1, as session-memory 0.1.0 left it: pg_dump --no-owner --column-inserts, less its comments.


SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA session_memory;

CREATE DOMAIN session_memory.ids AS text[] NOT NULL DEFAULT '{}'::text[]
	CONSTRAINT ids_check CHECK ((((VALUE)::text ~ '^\{([0-9a-hjkmnp-tv-z]{12},?)*\}$'::text) AND (cardinality(VALUE) <= 1000)));

CREATE FUNCTION session_memory.announce() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NOTIFY session_memory;
    RETURN NULL;
END $$;

CREATE FUNCTION session_memory.erase() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'session_memory', 'pg_temp'
    AS $_$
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
END $_$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE session_memory.entries (
    id text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    kind text DEFAULT 'event'::text NOT NULL,
    actor text,
    scope text NOT NULL,
    project text,
    supersedes session_memory.ids,
    retracts session_memory.ids,
    purged boolean DEFAULT false NOT NULL,
    content text NOT NULL,
    details jsonb DEFAULT '{}'::jsonb NOT NULL,
    reader text,
    erased boolean DEFAULT false NOT NULL,
    pushed_by name DEFAULT SESSION_USER NOT NULL,
    "position" bigint NOT NULL,
    transaction xid8 DEFAULT pg_current_xact_id() NOT NULL,
    CONSTRAINT entries_at_check CHECK (((at >= '0002-01-01 00:00:00+00'::timestamp with time zone) AND (at <= '9998-01-01 00:00:00+00'::timestamp with time zone))),
    CONSTRAINT entries_check CHECK (((scope <> 'project'::text) OR (project IS NOT NULL))),
    CONSTRAINT entries_check1 CHECK ((cardinality((retracts)::text[]) =
CASE kind
    WHEN 'retraction'::text THEN 1
    ELSE 0
END)),
    CONSTRAINT entries_check2 CHECK (((kind = 'retraction'::text) OR (NOT purged))),
    CONSTRAINT entries_content_check CHECK ((length(content) <= 400000)),
    CONSTRAINT entries_details_check CHECK (((jsonb_typeof(details) = 'object'::text) AND (length((details)::text) <= 400000))),
    CONSTRAINT entries_id_check CHECK ((id ~ '^[0-9a-hjkmnp-tv-z]{12}$'::text)),
    CONSTRAINT entries_kind_check CHECK ((length(kind) <= 200)),
    CONSTRAINT entries_project_check CHECK ((length(project) <= 200)),
    CONSTRAINT entries_scope_check CHECK ((scope = ANY (ARRAY['user'::text, 'project'::text, 'org'::text])))
);

CREATE FUNCTION session_memory.may_write(new session_memory.entries) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'session_memory', 'pg_temp'
    AS $$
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

CREATE FUNCTION session_memory.sees(member_name text, member_role text, member_projects text[], scope text, project text, reader text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (CASE scope WHEN 'org'::text THEN (member_name IS NOT NULL) WHEN 'project'::text THEN (project = ANY (member_projects)) ELSE COALESCE((reader = member_name), (member_role = 'admin'::text)) END IS TRUE);

CREATE FUNCTION session_memory.set_reader() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'session_memory', 'pg_temp'
    AS $$
BEGIN
    new.reader := new.actor;
    IF new.kind = 'retraction' THEN
        new.reader := (SELECT reader FROM entries WHERE id = new.retracts[1]);
    END IF;
    RETURN new;
END $$;

ALTER TABLE session_memory.entries ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME session_memory.entries_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE session_memory.hub (
    version integer NOT NULL,
    secret uuid DEFAULT gen_random_uuid() NOT NULL
);

CREATE TABLE session_memory.members (
    name text NOT NULL,
    login name NOT NULL,
    role text NOT NULL,
    projects text[] NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['reader'::text, 'developer'::text, 'admin'::text])))
);

CREATE VIEW session_memory.me WITH (security_barrier='true') AS
 SELECT members.name,
    members.role,
    members.projects
   FROM session_memory.members
  WHERE (members.login = SESSION_USER);

CREATE VIEW session_memory.my_ids WITH (security_barrier='true') AS
 SELECT entries.id
   FROM session_memory.entries
  WHERE (entries.actor = ( SELECT me.name
           FROM session_memory.me));

CREATE TABLE session_memory.tokens (
    hash text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    projects text[] NOT NULL
);

INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('5qr7ryz8f49w', '2026-03-15 10:00:00+00', 'event', 'ada', 'user', 'atlas', '{}', '{}', false, 'Ada''s own note', '{"session": "first", "category": "Context"}', 'ada', false, 'session_memory_1eab517ab0921213', 1, '739');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('kyh68qr8ja93', '2026-03-15 10:01:00+00', 'event', 'ada', 'project', 'atlas', '{}', '{}', false, 'Deploy on Thursdays', '{"tags": ["ops"], "session": "first", "category": "Decision", "importance": 8}', NULL, false, 'session_memory_1eab517ab0921213', 2, '739');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('qzkva7mvp5af', '2026-03-15 10:02:00+00', 'event', 'ada', 'project', 'atlas', '{}', '{}', false, 'Replies are XML', '{"session": "first", "category": "Context"}', NULL, false, 'session_memory_1eab517ab0921213', 3, '739');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('01kde312axbm', '2026-03-15 10:04:00+00', 'event', 'ada', 'project', 'beta', '{}', '{}', false, 'Größe: 寸法
and a second line', '{"session": "first", "category": "Action"}', NULL, false, 'session_memory_1eab517ab0921213', 5, '739');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('876pecf904bg', '2026-03-15 10:05:00+00', 'event', 'bo', 'user', NULL, '{}', '{}', false, 'Bo prefers tabs', '{"session": "first", "category": "User"}', 'bo', false, 'session_memory_e54f193315b188f4', 6, '740');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('wab4vpfe2bhy', '2026-03-15 10:06:00+00', 'event', 'bo', 'user', NULL, '{}', '{}', false, 'Bo''s slip', '{"session": "first", "category": "Context"}', 'bo', false, 'session_memory_e54f193315b188f4', 7, '740');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('ptfeb2wyh6zv', '2026-03-15 10:07:00+00', 'event', 'root', 'org', NULL, '{}', '{}', false, 'The office is shut on Friday', '{"session": "first", "category": "Context"}', NULL, false, 'session_memory_11293c9f03f2f0f0', 8, '741');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('mjkctmq8wp9h', '2026-03-15 10:08:00+00', 'event', NULL, 'user', NULL, '{}', '{}', false, 'The owner''s own note', '{"session": "first", "category": "Context"}', NULL, false, 'owner', 9, '742');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('qjaeppppf20r', '2026-03-15 10:09:00+00', 'event', 'ada', 'project', 'atlas', '{kyh68qr8ja93}', '{}', false, 'Deploy on Tuesdays', '{"tags": ["ops"], "session": "first", "category": "Decision", "importance": 8}', NULL, false, 'session_memory_1eab517ab0921213', 10, '743');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('5q4wtzm0ps6b', '2026-12-26 12:33:31+00', 'retraction', 'ada', 'project', 'atlas', '{}', '{qzkva7mvp5af}', false, 'No longer so', '{"session": "261226-q9egg", "category": "Retraction"}', NULL, false, 'session_memory_1eab517ab0921213', 11, '743');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('txhj5mj8fvxt', '2026-12-26 12:33:33+00', 'retraction', 'ada', 'project', 'atlas', '{}', '{y3f0q7kcpmf2}', true, 'Purged', '{"session": "261226-c6kzj", "category": "Retraction"}', NULL, false, 'session_memory_1eab517ab0921213', 12, '743');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('y3f0q7kcpmf2', '2026-03-15 10:03:00+00', 'event', 'ada', 'project', 'atlas', '{}', '{}', false, '', '{}', NULL, true, 'session_memory_1eab517ab0921213', 4, '739');
INSERT INTO session_memory.entries (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details, reader, erased, pushed_by, "position", transaction) OVERRIDING SYSTEM VALUE VALUES ('52aagdvc279h', '2026-12-26 12:33:32+00', 'retraction', 'bo', 'user', NULL, '{}', '{wab4vpfe2bhy}', false, 'Forgotten', '{"session": "261226-jqhkt", "category": "Retraction"}', 'bo', false, 'session_memory_e54f193315b188f4', 13, '744');

INSERT INTO session_memory.hub (version, secret) VALUES (1, 'b88e0217-1449-4567-9a85-dda91512f111');

INSERT INTO session_memory.members (name, login, role, projects) VALUES ('ada', 'session_memory_1eab517ab0921213', 'developer', '{atlas,beta}');
INSERT INTO session_memory.members (name, login, role, projects) VALUES ('bo', 'session_memory_e54f193315b188f4', 'developer', '{atlas}');
INSERT INTO session_memory.members (name, login, role, projects) VALUES ('cy', 'session_memory_0a3b1f255d0ea1aa', 'developer', '{}');
INSERT INTO session_memory.members (name, login, role, projects) VALUES ('rea', 'session_memory_6a71752a3c05815e', 'reader', '{atlas}');
INSERT INTO session_memory.members (name, login, role, projects) VALUES ('root', 'session_memory_11293c9f03f2f0f0', 'admin', '{}');
INSERT INTO session_memory.members (name, login, role, projects) VALUES ('lead', 'session_memory_d1a3a332db0cf7ea', 'admin', '{atlas}');

INSERT INTO session_memory.tokens (hash, name, role, projects) VALUES ('7a7ef9b43eba519819d4795b3d8153763248348340095e602bf6f558208e2e93', 'ada', 'developer', '{atlas,beta}');
INSERT INTO session_memory.tokens (hash, name, role, projects) VALUES ('f4102c026963955c0c294102b51c1ea7866bcb040112b64a8e6ccd5cd7a38576', 'rea', 'reader', '{atlas}');
INSERT INTO session_memory.tokens (hash, name, role, projects) VALUES ('a7166ab634b2146a7950035b112ab268597427b6e266ea06c62ee8b4f4fff884', 'root', 'admin', '{}');

SELECT pg_catalog.setval('session_memory.entries_position_seq', 13, true);

ALTER TABLE ONLY session_memory.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id);

ALTER TABLE ONLY session_memory.members
    ADD CONSTRAINT members_login_key UNIQUE (login);

ALTER TABLE ONLY session_memory.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (name);

ALTER TABLE ONLY session_memory.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);

CREATE INDEX entries_transaction_idx ON session_memory.entries USING btree (transaction);

CREATE UNIQUE INDEX members_lower_idx ON session_memory.members USING btree (lower(name));

CREATE UNIQUE INDEX tokens_lower_idx ON session_memory.tokens USING btree (lower(name));

CREATE TRIGGER announce AFTER INSERT ON session_memory.entries FOR EACH STATEMENT EXECUTE FUNCTION session_memory.announce();

CREATE TRIGGER announce AFTER UPDATE ON session_memory.members FOR EACH STATEMENT EXECUTE FUNCTION session_memory.announce();

CREATE TRIGGER erase AFTER INSERT ON session_memory.entries FOR EACH ROW WHEN (new.purged) EXECUTE FUNCTION session_memory.erase();

CREATE TRIGGER set_reader BEFORE INSERT ON session_memory.entries FOR EACH ROW WHEN ((new.scope = 'user'::text)) EXECUTE FUNCTION session_memory.set_reader();

ALTER TABLE session_memory.entries ENABLE ROW LEVEL SECURITY;

CREATE POLICY reading ON session_memory.entries FOR SELECT USING (session_memory.sees(( SELECT me.name
   FROM session_memory.me), ( SELECT me.role
   FROM session_memory.me), ( SELECT me.projects
   FROM session_memory.me), scope, project, reader));

CREATE POLICY writing ON session_memory.entries FOR INSERT WITH CHECK (session_memory.may_write(entries.*));

GRANT USAGE ON SCHEMA session_memory TO PUBLIC;

REVOKE ALL ON FUNCTION session_memory.announce() FROM PUBLIC;

REVOKE ALL ON FUNCTION session_memory.erase() FROM PUBLIC;

GRANT SELECT ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(id) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(at) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(kind) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(actor) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(scope) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(project) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(supersedes) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(retracts) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(purged) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(content) ON TABLE session_memory.entries TO PUBLIC;

GRANT INSERT(details) ON TABLE session_memory.entries TO PUBLIC;

REVOKE ALL ON FUNCTION session_memory.set_reader() FROM PUBLIC;

GRANT SELECT(version) ON TABLE session_memory.hub TO PUBLIC;

GRANT SELECT ON TABLE session_memory.me TO PUBLIC;

GRANT SELECT ON TABLE session_memory.my_ids TO PUBLIC;
