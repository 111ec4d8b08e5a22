-- Amendments. `hub init` applies this once, on top of version 1. The version stays, as released clients demand it.
-- Their `hub init` puts their own erase() back, so nothing here may rest on a change to that function.
-- The rules repeat those of store/updating.py; tests/team/cases.py holds the two together.

SET LOCAL search_path = session_memory;

-- The target of an amendment that the hub has checked. The hub alone sets it, and a client trusts no other amendment.
ALTER TABLE entries ADD COLUMN amends text COLLATE "C";
CREATE INDEX ON entries (amends) WHERE amends IS NOT NULL;

-- No client has sent one before now, so these were made by hand. A client trims the white space around a kind.
UPDATE entries SET erased = true, content = '', details = '{}' WHERE kind ~ '^[^a-z]*amendment[^a-z]*$';

CREATE FUNCTION is_id(value jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (jsonb_typeof(value) = 'string' AND value #>> '{}' ~ '^[0-9a-hjkmnp-tv-z]{12}$') IS TRUE;

CREATE FUNCTION are_ids(list jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN CASE WHEN jsonb_typeof(list) = 'array'
    THEN jsonb_array_length(list) <= 1000
        AND NOT EXISTS (SELECT FROM jsonb_array_elements(list) item WHERE NOT is_id(item))
    ELSE false
END;

-- A client reads forgivingly: to it, "a" and [" a,"] are both ["a"]. So only the one plain spelling is let in, which
-- both sides read alike. Keys that a later release may add are let through.
CREATE FUNCTION is_plain_amendment(entry entries) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (
    entry.kind = 'amendment'
    AND entry.supersedes = '{}' AND NOT entry.details ? 'supersedes'
    AND are_ids(entry.details -> 'cites') AND entry.details -> 'cites' = jsonb_build_array(entry.details #> '{cites,0}')
    AND jsonb_typeof(entry.details -> 'extra') = 'object'
    AND jsonb_typeof(entry.details #> '{extra,amends}') = 'object'
    AND (entry.details #> '{extra,amends,counter}')::text ~ '^[0-9]{1,18}$'
    AND is_id(coalesce(entry.details #> '{extra,amends,supersededBy}', entry.details #> '{cites,0}'))
    AND are_ids(coalesce(entry.details #> '{extra,amends,undoes}', '[]'))
) IS TRUE;

CREATE FUNCTION reads(member members, entry entries) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN entry.id IS NOT NULL
    AND sees(member.name, member.role, member.projects, entry.scope, entry.project, entry.reader);

CREATE FUNCTION refuse(reason text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE insufficient_privilege USING message = reason;
END $$;

-- An entry that can be amended or be a successor. Every column is null if there is none.
CREATE FUNCTION event_named(event_id text) RETURNS entries LANGUAGE sql STABLE
RETURN (SELECT entry FROM entries entry WHERE id = event_id AND kind NOT IN ('retraction', 'amendment'));

CREATE FUNCTION undone_by(changes jsonb) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT jsonb_array_elements_text(changes -> 'undoes'));

CREATE FUNCTION check_right_to_amend(member members, target_id text, changes jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = session_memory, pg_temp AS $$
DECLARE
    target entries := event_named(target_id);
    only_restores boolean := changes - 'counter' - 'undoes' = '{}' AND EXISTS (
        SELECT FROM entries WHERE id = ANY (undone_by(changes)) AND retracts[1] = target.id AND NOT purged
    );
BEGIN
    -- An admin may forget what they cannot read, and so take that back, but no more.
    IF NOT reads(member, target) AND NOT (member.role = 'admin' AND only_restores) THEN
        PERFORM refuse(format('there is no event %s', target_id));
    ELSIF member.role <> 'admin' AND target.actor IS DISTINCT FROM member.name THEN
        PERFORM refuse('only its author or an admin may correct or forget an event');
    ELSIF member.role <> 'admin' AND target.scope = 'org' THEN
        PERFORM refuse('scope: only an admin may write to org');
    END IF;
END $$;

CREATE FUNCTION check_successor(member members, target entries, successor_id text) RETURNS void
LANGUAGE plpgsql SET search_path = session_memory, pg_temp AS $$
DECLARE
    successor entries := event_named(successor_id);
    reaches boolean := successor.scope = 'org' OR CASE target.scope
        WHEN 'project' THEN successor.scope = 'project' AND successor.project = target.project
        WHEN 'user' THEN target.reader = member.name OR (successor.scope = 'user' AND successor.reader IS NULL)
    END;
BEGIN
    IF NOT reads(member, successor) THEN
        PERFORM refuse(format('there is no event %s', successor_id));
    ELSIF successor.id = target.id THEN
        PERFORM refuse('supersededBy: an event cannot supersede itself');
    ELSIF reaches IS NOT TRUE THEN
        PERFORM refuse('supersededBy: it must reach everyone who sees the event it replaces');
    END IF;
END $$;

CREATE FUNCTION check_undoing(member members, target entries, undone_id text) RETURNS void
LANGUAGE plpgsql SET search_path = session_memory, pg_temp AS $$
DECLARE
    undone entries := (SELECT entry FROM entries entry WHERE id = undone_id);
    changes_target boolean := target.id = ANY (undone.retracts::text[] || undone.supersedes::text[] || undone.amends);
BEGIN
    IF changes_target IS NOT TRUE AND NOT reads(member, undone) THEN
        PERFORM refuse(format('there is no entry %s', undone_id));
    -- The marker of a purged correction carries that one's links. Undoing those brings no purged text back.
    ELSIF undone.purged AND undone.retracts[1] = target.id THEN
        PERFORM refuse('restore: a purge cannot be undone');
    ELSIF undone.kind = 'retraction' AND NOT undone.purged
        AND member.role <> 'admin' AND undone.actor IS DISTINCT FROM member.name THEN
        PERFORM refuse('restore: only an admin may restore what an admin forgot');
    END IF;
END $$;

CREATE FUNCTION check_members_amendment(entry entries) RETURNS void
LANGUAGE plpgsql SET search_path = session_memory, pg_temp AS $$
DECLARE
    member members := (SELECT known FROM members known WHERE login = session_user);
    target entries := event_named(entry.amends);
    changes jsonb := entry.details #> '{extra,amends}';
BEGIN
    IF member.name IS NULL OR entry.actor IS DISTINCT FROM member.name THEN
        PERFORM refuse('actor: a member writes under their own name only');
    ELSIF member.role = 'reader' THEN
        PERFORM refuse('role: a reader may not write');
    END IF;
    PERFORM check_right_to_amend(member, entry.amends, changes);
    IF changes ? 'supersededBy' THEN
        PERFORM check_successor(member, target, changes ->> 'supersededBy');
    END IF;
    PERFORM check_undoing(member, target, undone_id) FROM unnest(undone_by(changes)) undone_id;
END $$;

-- A trigger and not a policy, because it must judge an amendment of a purged event before it blanks it.
CREATE FUNCTION take_amendment() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = session_memory, pg_temp AS $$
DECLARE
    changes jsonb := new.details #> '{extra,amends}';
    target entries;
    highest_counter bigint;
BEGIN
    IF NOT is_plain_amendment(new) THEN
        PERFORM refuse('amends: this is not a well-formed amendment');
    END IF;
    new.amends := new.details #>> '{cites,0}';
    -- The owner's servers have checked their members' rights themselves. What comes after may tell of the target.
    IF NOT has_table_privilege(session_user, 'members', 'INSERT') THEN
        PERFORM check_members_amendment(new);
    END IF;

    -- With this lock, a purge at the same moment either is seen here, or sees this row.
    PERFORM FROM entries WHERE id = new.amends FOR SHARE;
    target := event_named(new.amends);
    SELECT coalesce(max((details #>> '{extra,amends,counter}')::bigint), 0) INTO highest_counter
    FROM entries WHERE amends = new.amends;
    IF target.id IS NULL THEN
        PERFORM refuse(format('there is no event %s', new.amends));
    ELSIF new.scope <> target.scope OR (target.scope = 'project' AND new.project IS DISTINCT FROM target.project) THEN
        PERFORM refuse('scope: an amendment has the readers of the event it changes');
    ELSIF target.scope = 'project' AND changes -> 'project' <> to_jsonb(target.project) THEN
        PERFORM refuse('project: an event that is shared with its project cannot be moved');
    -- Otherwise one could take the last counter there is, and nobody could overrule that amendment.
    ELSIF (changes ->> 'counter')::bigint > highest_counter + 1000000 THEN
        PERFORM refuse('counter: it is far above that of any earlier amendment');
    END IF;

    new.reader := target.reader;
    IF target.erased THEN
        new.erased := true;
        new.content := '';
        new.details := '{}';
    END IF;
    RETURN new;
END $$;
-- Triggers fire in the order of their names, so this one has the last word after set_reader.
CREATE TRIGGER take_amendment BEFORE INSERT ON entries
FOR EACH ROW WHEN (new.kind ~ '^[^a-z]*amendment[^a-z]*$') EXECUTE FUNCTION take_amendment();

-- A released client's purge also writes a marker for each amendment, whoever wrote it. Its target's author may do that.
CREATE FUNCTION may_purge(entry entries) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = session_memory, pg_temp AS $$
DECLARE
    amended text;
BEGIN
    IF entry.purged AND entry.supersedes = '{}' THEN
        SELECT target.id INTO amended FROM entries amendment JOIN entries target ON target.id = amendment.amends
        WHERE amendment.id = entry.retracts[1] AND target.actor = (SELECT name FROM me);
    END IF;
    IF amended IS NOT NULL THEN
        entry.retracts := ARRAY[amended];
    END IF;
    RETURN may_write(entry);
END $$;
ALTER POLICY writing ON entries WITH CHECK (
    CASE WHEN amends IS NOT NULL THEN true WHEN purged THEN may_purge(entries) ELSE may_write(entries) END
);

-- erase() blanks what cites the purged event. This also reaches the amendments of those entries.
CREATE FUNCTION erase_amendments() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = session_memory, pg_temp AS $$
BEGIN
    UPDATE entries SET erased = true, content = '', details = '{}' WHERE amends = new.id AND NOT erased;
    RETURN NULL;
END $$;
CREATE TRIGGER erase_amendments AFTER UPDATE OF erased ON entries
FOR EACH ROW WHEN (new.erased AND NOT old.erased) EXECUTE FUNCTION erase_amendments();

-- An event that was forgotten before it was sent may be here as a stub, with its links and without its text. Once it is
-- restored, its author sends the rest. The new `transaction` has running machines list the row again.
CREATE FUNCTION fill_stub(stub_id text, whole_content text, whole_details jsonb) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = session_memory, pg_temp AS $$
DECLARE
    member members := (SELECT known FROM members known WHERE login = session_user);
BEGIN
    UPDATE entries entry SET content = whole_content, transaction = pg_current_xact_id(), details = details || (
        SELECT coalesce(jsonb_object_agg(key, value), '{}')
        FROM jsonb_each(whole_details) WHERE key IN ('tags', 'extra')
    )
    WHERE id = stub_id AND content = 'Forgotten' AND kind IN ('event', 'summary', 'turn') AND (
        has_table_privilege(session_user, 'members', 'INSERT')
        OR actor = member.name AND reads(member, entry)
            AND (member.role = 'admin' OR member.role = 'developer' AND scope <> 'org')
    );
    IF FOUND THEN
        NOTIFY session_memory;
    END IF;
    RETURN FOUND;
END $$;

REVOKE ALL ON FUNCTION is_id, are_ids, is_plain_amendment, reads, refuse, event_named, undone_by, check_right_to_amend,
    check_successor, check_undoing, check_members_amendment, take_amendment, erase_amendments FROM PUBLIC;

NOTIFY session_memory;  -- running machines send the amendments that they have kept back
