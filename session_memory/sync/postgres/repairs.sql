-- Functions that replace those of the schema. Every `hub init` applies them. They change no table, so the version stays,
-- and a client of any release goes on syncing.

SET LOCAL search_path = session_memory;

CREATE OR REPLACE FUNCTION erase() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = session_memory, pg_temp AS $$
DECLARE
    target entries := (SELECT entry FROM entries entry WHERE id = new.retracts[1]);
    citation text := '^.*\[(\w{12},[\s>]*)*' || target.id || '(,[\s>]*\w{12})*\].*$';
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
        -- Another member's summary that does not cite it, and is for other readers, is their own words.
        AND (strpos(content, target.id) > 0 OR actor IS NOT DISTINCT FROM target.actor OR scope = target.scope)
        AND CASE target.scope
            WHEN 'user' THEN actor IS NOT DISTINCT FROM target.actor
            WHEN 'project' THEN project = target.project
            ELSE true
        END;
    RETURN NULL;
END $$;
