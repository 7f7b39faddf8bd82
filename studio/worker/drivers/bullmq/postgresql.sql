-- The procedures of driver.py, and what they need, each named mail_*. All else is BullMQ's.
-- A job's `progress` holds its `record`, `digest` and `lent`. Its `data` is the body as a JSON
-- string, since jsonb would reorder the keys of a context.

-- The planner's statistics are out of date just when it matters, after a bulk enqueue. So each
-- query on the worker's path asks for an order that only the intended index gives, and the end of this
-- file forbids sorting. min() would leave the planner free to read every waiting job.

-- This file is run once over any earlier layout, and keeps the procedures that those call.

INSERT INTO mail_schema SELECT 1 WHERE NOT EXISTS (SELECT FROM mail_schema);
ALTER TABLE mail_schema ADD IF NOT EXISTS layout integer NOT NULL DEFAULT 2;
UPDATE mail_schema SET layout = 3;
CREATE TABLE IF NOT EXISTS mail_recipients (hash text, queue text, id text, PRIMARY KEY (hash, queue, id));
CREATE TABLE IF NOT EXISTS mail_turns (server text PRIMARY KEY, at double precision NOT NULL);
CREATE TABLE IF NOT EXISTS mail_notes (
  kind text, key text, expires bigint, note text NOT NULL, PRIMARY KEY (kind, key));
DROP FUNCTION IF EXISTS mail_lock_rows, mail_lock_ids, mail_insert, mail_extend;
DROP INDEX IF EXISTS mail_job_id, mail_job_marked;

CREATE OR REPLACE FUNCTION mail_now() RETURNS bigint LANGUAGE sql AS $$
  SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint
$$;

-- Hashed, since a long name would not fit in an index. The record is searched and not parsed,
-- since jsonb refuses some of the text that a server's reply can hold.
CREATE OR REPLACE FUNCTION mail_tenant(progress jsonb, data jsonb) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT md5(coalesce(CASE WHEN progress ->> 'record' IS NULL THEN data ->> 'tenant'
    ELSE substring(progress ->> 'record' FROM '"tenant": ("(?:[^"\\]|\\.)*")')::jsonb #>> '{}'
  END, ''))
$$;

-- BullMQ's primary key keeps an id unique only within one queue.
CREATE UNIQUE INDEX IF NOT EXISTS mail_job_own_id ON job (id) WHERE id LIKE 'ms-%';
CREATE INDEX IF NOT EXISTS mail_job_in_turn
  ON job (queue, priority, mail_tenant(progress, data), seq) WHERE state = 'waiting';
CREATE INDEX IF NOT EXISTS mail_job_digest ON job ((progress ->> 'digest'))
  WHERE progress ->> 'digest' IS NOT NULL;

CREATE OR REPLACE FUNCTION mail_hashes(progress jsonb) RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
  SELECT string_to_array(translate(
    split_part(split_part(progress ->> 'record', '"recipients": [', 2), ']', 1), '" ', ''), ',')
$$;

-- A table, since an index on `job` would be written at each change of a job's state.
CREATE OR REPLACE FUNCTION mail_index_recipients() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    DELETE FROM mail_recipients
    WHERE hash = ANY (mail_hashes(OLD.progress)) AND queue = OLD.queue AND id = OLD.id;
  ELSE
    INSERT INTO mail_recipients SELECT unnest(mail_hashes(NEW.progress)), NEW.queue, NEW.id
    ON CONFLICT DO NOTHING;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER mail_job_added_or_deleted AFTER INSERT OR DELETE ON job
  FOR EACH ROW EXECUTE FUNCTION mail_index_recipients();
CREATE TRIGGER mail_recipients_learnt AFTER UPDATE OF progress ON job FOR EACH ROW
  WHEN (strpos(coalesce(OLD.progress ->> 'record', ''), '"recipients":') = 0)
  EXECUTE FUNCTION mail_index_recipients();

CREATE OR REPLACE FUNCTION mail_jobs_of(given jsonb) RETURNS jsonb
LANGUAGE sql SET search_path FROM CURRENT AS $$
  SELECT to_jsonb(ARRAY(SELECT jsonb_build_object('queue', queue, 'id', id) FROM mail_recipients
    WHERE hash = ANY (ARRAY(SELECT jsonb_array_elements_text(given -> 'recipients')))))
$$;

CREATE OR REPLACE FUNCTION mail_progress(entry jsonb) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object(
    'record', entry -> 'record', 'digest', entry -> 'digest', 'lent', entry ->> 'state' = 'running')
$$;

CREATE OR REPLACE FUNCTION mail_read(stored job) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_strip_nulls(jsonb_build_object(
    'queue', stored.queue,
    'id', stored.id,
    'data', coalesce(stored.data #>> '{}', 'null'),
    'record', stored.progress -> 'record',
    'lent', coalesce(stored.progress -> 'lent', 'false'),
    'finished', CASE WHEN stored.state IN ('completed', 'failed') THEN stored.finished_at_ms END,
    'added', stored.added_at_ms,
    'priority', stored.priority,
    'delay', coalesce(stored.opts -> 'delay', '0')
  ))
$$;

CREATE OR REPLACE FUNCTION mail_find(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (SELECT mail_read(job) FROM job WHERE id = given ->> 'id' AND id LIKE 'ms-%');
END $$;

CREATE OR REPLACE FUNCTION mail_get(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (SELECT mail_read(job) FROM job WHERE queue = given ->> 'queue' AND id = given ->> 'id');
END $$;

CREATE OR REPLACE FUNCTION mail_read_many(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  entry jsonb;
  room bigint := given ->> 'bytes';
  answers jsonb[] := '{}';
BEGIN
  FOR entry IN SELECT jsonb_array_elements(given -> 'jobs') LOOP
    entry := mail_get(entry);
    answers := array_append(answers, entry);
    room := room - coalesce(octet_length(entry ->> 'data'), 0);
    EXIT WHEN room <= 0;
  END LOOP;
  RETURN to_jsonb(answers);
END $$;

-- It locks only its own rows, since it may be part of an application's long transaction.
CREATE OR REPLACE FUNCTION mail_add(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  entry jsonb;
  taken jsonb[];
  answers jsonb[] := '{}';
BEGIN
  WITH entries AS MATERIALIZED (
    SELECT e, nextval('job_seq') AS seq, mail_now() AS now, (e ->> 'delay')::bigint AS delay
    FROM jsonb_array_elements(given -> 'jobs') AS e
  ), added AS (
    INSERT INTO job (queue, id, seq, name, state, data, priority, delay_ms, added_at_ms,
      process_at_ms, progress, finished_at_ms, return_value, failed_reason)
    SELECT e ->> 'queue', e ->> 'id', seq, 'email',
      coalesce(e ->> 'set', CASE WHEN delay > 0 THEN 'delayed' ELSE 'waiting' END)::job_state,
      e -> 'data', coalesce((e ->> 'priority')::integer, 0), coalesce(delay, 0), now,
      CASE WHEN delay > 0 THEN now + delay END, mail_progress(e), (e ->> 'finished')::bigint,
      CASE WHEN e ->> 'set' = 'completed' THEN e -> 'state' END,
      CASE WHEN e ->> 'set' = 'failed' THEN e ->> 'state' END
    -- In one order, so that two batches with the same keys cannot deadlock.
    FROM entries ORDER BY e ->> 'id', seq
    ON CONFLICT DO NOTHING RETURNING seq
  )
  SELECT coalesce(array_agg(CASE WHEN added.seq IS NULL THEN e END ORDER BY seq), '{}') INTO taken
  FROM entries LEFT JOIN added USING (seq);
  FOREACH entry IN ARRAY taken LOOP
    -- A job that was purged since the insert leaves its id free.
    answers := array_append(answers, CASE WHEN entry IS NOT NULL THEN coalesce(mail_find(entry),
      mail_get(entry), mail_add(jsonb_build_object('jobs', jsonb_build_array(entry))) -> 0) END);
  END LOOP;
  PERFORM pg_notify('bullmq_jobs', e ->> 'queue') FROM jsonb_array_elements(given -> 'jobs') AS e;
  RETURN to_jsonb(answers);
END $$;

CREATE OR REPLACE FUNCTION mail_swap(given jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  DELETE FROM job WHERE queue = given #>> '{old,queue}' AND id = given #>> '{old,id}'
    AND mail_read(job) = given -> 'old';
  IF NOT FOUND THEN RETURN false; END IF;
  PERFORM mail_add(jsonb_build_object('jobs', jsonb_build_array(given -> 'new')));
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION mail_swap_many(given jsonb) RETURNS jsonb
LANGUAGE sql SET search_path FROM CURRENT AS $$
  SELECT to_jsonb(ARRAY(SELECT mail_swap(e) FROM jsonb_array_elements(given -> 'swaps') AS e))
$$;

-- Up to `wanted` of the tenants that have jobs waiting at a priority, starting after `last`.
CREATE OR REPLACE FUNCTION mail_tenants(given jsonb, level integer, last text, wanted integer) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
  named text := given ->> 'queue';
  skip text[] := ARRAY(SELECT md5(jsonb_array_elements_text(given -> 'skip')));
  tenant text := last;
  wrapped boolean := false;
  tenants text[] := '{}';
BEGIN
  WHILE cardinality(tenants) < wanted LOOP
    tenant := (SELECT mail_tenant(progress, data) FROM job WHERE queue = named AND state = 'waiting'
      AND priority = level AND mail_tenant(progress, data) > tenant ORDER BY 1 LIMIT 1);
    EXIT WHEN wrapped AND (tenant IS NULL OR tenant > last);
    IF tenant IS NULL THEN
      wrapped := true;
      tenant := '';
    ELSIF tenant <> ALL (skip) THEN
      tenants := tenants || tenant;
    END IF;
  END LOOP;
  RETURN tenants;
END $$;

CREATE OR REPLACE FUNCTION mail_level_after(named text, level integer) RETURNS integer
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (SELECT priority FROM job
    WHERE queue = named AND state = 'waiting' AND priority > level ORDER BY 1 LIMIT 1);
END $$;

-- The ids of the next jobs, as fair_claim.py chooses them. A note remembers who was served last.
CREATE OR REPLACE FUNCTION mail_in_turn(given jsonb, wanted integer) RETURNS text[]
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  named text := given ->> 'queue';
  level integer := -1;
  last text;
  tenants text[];
  turn record;
  ids text[] := '{}';
BEGIN
  WHILE cardinality(ids) < wanted LOOP
    level := mail_level_after(named, level);
    EXIT WHEN level IS NULL;
    last := (SELECT note FROM mail_notes WHERE kind = 'served' AND key = named || ' ' || level);
    tenants := mail_tenants(given, level, coalesce(last, ''), wanted - cardinality(ids));
    CONTINUE WHEN tenants = '{}';
    FOR turn IN
      SELECT line.id, tenant FROM unnest(tenants) WITH ORDINALITY AS circle (tenant, place),
        -- A range, and not an equality, so that only mail_job_in_turn gives this order.
        LATERAL (SELECT id, seq FROM job WHERE queue = named AND state = 'waiting'
          AND priority = level AND mail_tenant(progress, data) BETWEEN tenant AND tenant
          ORDER BY mail_tenant(progress, data), seq LIMIT wanted + 1 - cardinality(tenants)) AS line
      ORDER BY row_number() OVER (PARTITION BY place ORDER BY line.seq), place
      LIMIT wanted - cardinality(ids)
    LOOP
      ids := ids || turn.id;
    END LOOP;
    IF turn.tenant IS DISTINCT FROM last AND turn.tenant IS NOT NULL THEN
      INSERT INTO mail_notes VALUES ('served', named || ' ' || level, NULL, turn.tenant)
      ON CONFLICT (kind, key) DO UPDATE SET note = excluded.note;
    END IF;
  END LOOP;
  RETURN ids;
END $$;

-- Lends one job, if it is still free, and returns it as it was.
CREATE OR REPLACE FUNCTION mail_lend(given jsonb, wanted text) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  now bigint := mail_now();
  lent job;
BEGIN
  SELECT * INTO lent FROM job WHERE queue = given ->> 'queue' AND id = wanted
    AND CASE state WHEN 'active' THEN locked_until_ms < now AND lock_token <> given ->> 'token'
      WHEN 'delayed' THEN progress ->> 'digest' IS NOT NULL ELSE state = 'waiting' END
  FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN RETURN NULL; END IF;
  UPDATE job SET state = 'active', lock_token = given ->> 'token',
    locked_until_ms = now + (given ->> 'lease')::bigint, processed_at_ms = now,
    attempts_started = attempts_started + 1,
    stalled_count = stalled_count + (state = 'active')::integer,
    progress = jsonb_build_object(
      'record', progress -> 'record', 'digest', progress -> 'digest', 'lent', true)
  WHERE queue = lent.queue AND id = lent.id;
  RETURN mail_read(lent) || jsonb_build_object('digest', lent.progress -> 'digest');
END $$;

CREATE OR REPLACE FUNCTION mail_claim(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  named text := given ->> 'queue';
  wanted integer := given ->> 'limit';
  bytes bigint := given ->> 'bytes';
  now bigint := mail_now();
  size bigint := 0;
  most bigint;
  ids text[];
  chosen text;
  member text;
  lent jsonb;
  answers jsonb[] := '{}';
BEGIN
  IF mail_is_paused(named) THEN RETURN '[]'; END IF;
  -- A claim that a crash undoes loses nothing: its token is fenced off.
  PERFORM set_config('synchronous_commit', 'off', true);
  PERFORM pg_advisory_xact_lock(hashtext('mailstudio:claim:' || named));
  UPDATE job SET state = 'waiting', delay_ms = 0 WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM job WHERE queue = named AND state = 'delayed' AND process_at_ms <= now
    ORDER BY process_at_ms LIMIT (given ->> 'page')::integer FOR UPDATE SKIP LOCKED));
  ids := ARRAY(SELECT id FROM job WHERE queue = named AND state = 'active'
    AND locked_until_ms < now ORDER BY locked_until_ms LIMIT wanted);
  FOREACH chosen IN ARRAY ids || mail_in_turn(given, wanted - cardinality(ids)) LOOP
    EXIT WHEN size >= bytes;
    lent := mail_lend(given, chosen);
    CONTINUE WHEN lent IS NULL;
    answers := answers || lent;
    most := size + bytes;
    size := size + octet_length(lent ->> 'data');
    CONTINUE WHEN lent ->> 'digest' IS NULL;
    FOREACH member IN ARRAY ARRAY(
      SELECT id FROM job WHERE progress ->> 'digest' = lent ->> 'digest'
        AND coalesce(locked_until_ms, 0) < now ORDER BY seq LIMIT (given ->> 'digest_jobs')::integer
    ) LOOP
      EXIT WHEN size >= most;
      lent := mail_lend(given, member);
      CONTINUE WHEN lent IS NULL;
      answers := answers || lent;
      size := size + octet_length(lent ->> 'data');
    END LOOP;
  END LOOP;
  RETURN to_jsonb(answers);
END $$;

CREATE OR REPLACE FUNCTION mail_renew(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  -- Fails on a standby.
  UPDATE mail_schema SET version = version WHERE false;
  RETURN to_jsonb(ARRAY(
    SELECT extend_lock(
      e ->> 'queue', e ->> 'id', e ->> 'token', (given ->> 'lease')::bigint, mail_now()) = 1
    FROM jsonb_array_elements(given -> 'jobs') AS e
  ));
END $$;

CREATE OR REPLACE FUNCTION mail_write(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  entry jsonb;
  answers boolean[] := '{}';
BEGIN
  FOR entry IN SELECT jsonb_array_elements(given -> 'jobs') LOOP
    -- Our own jobs have no parents or listeners, which take BullMQ's function a dozen queries.
    IF entry ->> 'set' = 'completed' AND entry ->> 'id' LIKE 'ms-%' THEN
      UPDATE job SET progress = mail_progress(entry), data = coalesce(entry -> 'data', data),
        state = 'completed', return_value = entry -> 'state', attempts_made = attempts_made + 1,
        finished_at_ms = (entry ->> 'finished')::bigint, lock_token = NULL, locked_until_ms = NULL
      WHERE queue = entry ->> 'queue' AND id = entry ->> 'id' AND lock_token = entry ->> 'token';
      answers := array_append(answers, FOUND);
      CONTINUE;
    END IF;
    UPDATE job SET progress = mail_progress(entry), data = coalesce(entry -> 'data', data),
      locked_until_ms = mail_now() + (given ->> 'lease')::bigint
    WHERE queue = entry ->> 'queue' AND id = entry ->> 'id' AND lock_token = entry ->> 'token';
    answers := array_append(answers, FOUND);
    CONTINUE WHEN NOT FOUND;
    IF entry ->> 'set' = 'completed' THEN
      PERFORM move_to_completed(entry ->> 'queue', entry ->> 'id', entry ->> 'token',
        entry -> 'state', (entry ->> 'finished')::bigint, false, NULL, NULL);
    ELSIF entry ->> 'set' = 'failed' THEN
      PERFORM move_to_failed(entry ->> 'queue', entry ->> 'id', entry ->> 'token',
        entry ->> 'state', NULL, (entry ->> 'finished')::bigint, false, NULL, NULL);
    ELSIF entry ->> 'state' = 'waiting' THEN
      PERFORM move_to_delayed(entry ->> 'queue', entry ->> 'id', entry ->> 'token',
        mail_now() + (entry ->> 'delay')::bigint, (entry ->> 'delay')::bigint, true, NULL, NULL);
    END IF;
  END LOOP;
  RETURN to_jsonb(answers);
END $$;

CREATE OR REPLACE FUNCTION mail_is_paused(named text) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  RETURN EXISTS (SELECT FROM meta WHERE queue = named AND field = 'paused' AND value = '1');
END $$;

CREATE OR REPLACE FUNCTION mail_busy(given jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
  named text := given ->> 'queue';
  level integer := -1;
BEGIN
  IF (SELECT true FROM job WHERE queue = named AND state = 'active'
    ORDER BY locked_until_ms LIMIT 1) THEN RETURN true;
  ELSIF mail_is_paused(named) THEN RETURN false;
  ELSIF (SELECT process_at_ms FROM job WHERE queue = named AND state = 'delayed'
    ORDER BY 1 LIMIT 1) <= mail_now() THEN RETURN true;
  END IF;
  LOOP
    level := mail_level_after(named, level);
    IF level IS NULL THEN RETURN false; END IF;
    IF mail_tenants(given, level, '', 1) <> '{}' THEN RETURN true; END IF;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION mail_oldest_due(given jsonb) RETURNS bigint
LANGUAGE sql SET search_path FROM CURRENT AS $$
  SELECT min(since) FROM (
    SELECT coalesce(process_at_ms, added_at_ms) AS since, progress, data FROM job
    WHERE queue = given ->> 'queue' AND state = 'waiting'
    UNION ALL SELECT process_at_ms, progress, data FROM job
    WHERE queue = given ->> 'queue' AND state = 'delayed' AND process_at_ms <= (SELECT mail_now())
    UNION ALL SELECT locked_until_ms, progress, data FROM job
    WHERE queue = given ->> 'queue' AND state = 'active' AND locked_until_ms < (SELECT mail_now())
  ) AS due WHERE NOT (SELECT mail_is_paused(given ->> 'queue')) AND (given -> 'skip' = '[]'
    OR mail_tenant(progress, data) <> ALL (ARRAY(SELECT md5(jsonb_array_elements_text(given -> 'skip')))))
$$;

CREATE OR REPLACE FUNCTION mail_unfinished(given jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
DECLARE
  named text := '';
  answers text[] := '{}';
BEGIN
  LOOP
    named := least(
      (SELECT queue FROM job WHERE state = 'waiting' AND queue > named ORDER BY 1, priority LIMIT 1),
      (SELECT queue FROM job WHERE state = 'delayed' AND queue > named ORDER BY 1, process_at_ms LIMIT 1),
      (SELECT queue FROM job WHERE state = 'active' AND queue > named ORDER BY 1, locked_until_ms LIMIT 1));
    EXIT WHEN named IS NULL;
    answers := array_append(answers, named);
  END LOOP;
  RETURN to_jsonb(answers);
END $$;

CREATE OR REPLACE FUNCTION mail_queues(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  named text := '';
  answers text[] := '{}';
BEGIN
  LOOP
    named := (SELECT queue FROM job WHERE queue > named ORDER BY 1 LIMIT 1);
    EXIT WHEN named IS NULL;
    answers := array_append(answers, named);
  END LOOP;
  RETURN to_jsonb(answers);
END $$;

CREATE OR REPLACE FUNCTION mail_counts(given jsonb) RETURNS jsonb
LANGUAGE sql SET search_path FROM CURRENT AS $$
  SELECT coalesce(jsonb_object_agg(name, number), '{}') FROM (
    SELECT count(*) AS number, CASE
      WHEN state = 'completed' AND return_value = '"cancelled"' THEN 'cancelled'
      WHEN state = 'completed' THEN 'sent'
      WHEN state = 'failed' AND failed_reason = 'delivery_unknown' THEN 'delivery_unknown'
      WHEN state = 'failed' THEN 'failed'
      WHEN state = 'active' THEN 'running'
      ELSE 'waiting'
    END AS name
    FROM job WHERE queue = given ->> 'queue' GROUP BY 2
  ) AS states
$$;

CREATE OR REPLACE FUNCTION mail_list(given jsonb) RETURNS jsonb
LANGUAGE sql SET search_path FROM CURRENT AS $$
  SELECT to_jsonb(ARRAY(SELECT get_range(given ->> 'queue', given ->> 'set',
    (given ->> 'first')::integer, (given ->> 'last')::integer, true)))
$$;

CREATE OR REPLACE FUNCTION mail_purge(given jsonb) RETURNS bigint
LANGUAGE sql SET search_path FROM CURRENT AS $$
  WITH gone AS (DELETE FROM job WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM job WHERE queue = given ->> 'queue' AND state IN ('completed', 'failed')
      AND finished_at_ms <= (given ->> 'before')::bigint
    LIMIT (given ->> 'limit')::integer FOR UPDATE SKIP LOCKED)) RETURNING 1)
  SELECT count(*) FROM gone
$$;

CREATE OR REPLACE FUNCTION mail_reserve(given jsonb) RETURNS double precision
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  patience double precision := given ->> 'patience';
  last double precision;
  seconds double precision;
  wait double precision;
BEGIN
  INSERT INTO mail_turns VALUES (given ->> 'server', 0) ON CONFLICT DO NOTHING;
  SELECT at INTO last FROM mail_turns WHERE server = given ->> 'server' FOR UPDATE;
  seconds := extract(epoch FROM clock_timestamp());
  wait := CASE WHEN last > seconds + patience THEN 0
    ELSE greatest(last + (given ->> 'interval')::double precision - seconds, 0) END;
  IF wait <= patience THEN
    UPDATE mail_turns SET at = seconds + wait WHERE server = given ->> 'server';
  END IF;
  RETURN wait;
END $$;

CREATE OR REPLACE FUNCTION mail_notes(given jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_object_agg(key, note), '{}') FROM (
    SELECT * FROM mail_notes WHERE kind = given ->> 'kind' AND NOT given ? 'keys'
    UNION ALL
    SELECT * FROM mail_notes WHERE kind = given ->> 'kind'
      AND key = ANY (ARRAY(SELECT jsonb_array_elements_text(given -> 'keys')))
  ) AS notes WHERE expires IS NULL OR expires > mail_now());
END $$;

CREATE OR REPLACE FUNCTION mail_set_notes(given jsonb) RETURNS boolean
LANGUAGE sql SET search_path FROM CURRENT AS $$
  -- Layout 2's callers say `binding`, for version 2.
  UPDATE mail_schema SET version = wanted FROM coalesce(
    (given ->> 'version')::integer, 1 + (given ->> 'binding')::boolean::integer) AS wanted
  WHERE version < wanted;
  DELETE FROM mail_notes WHERE kind = given ->> 'kind'
    AND key = ANY (ARRAY(SELECT key FROM jsonb_each_text(given -> 'notes') WHERE value IS NULL));
  INSERT INTO mail_notes
  SELECT given ->> 'kind', key, mail_now() + (given ->> 'keep')::bigint, value
  FROM jsonb_each_text(given -> 'notes') WHERE value IS NOT NULL
  ON CONFLICT (kind, key) DO UPDATE SET expires = excluded.expires, note = excluded.note;
  SELECT true
$$;

CREATE OR REPLACE FUNCTION mail_purge_notes(given jsonb) RETURNS bigint
LANGUAGE sql SET search_path FROM CURRENT AS $$
  DELETE FROM mail_notes WHERE expires <= mail_now();
  SELECT 0::bigint
$$;

-- Plans are cached while the tables may still be tiny, and must keep to the indexes once they are not.
DO $$
DECLARE
  procedure regprocedure;
BEGIN
  FOR procedure IN SELECT oid FROM pg_proc WHERE pronamespace = current_schema()::regnamespace
    AND proname LIKE 'mail\_%' AND proargnames = '{given}'
  LOOP
    EXECUTE format('ALTER FUNCTION %s SET enable_seqscan = off SET enable_bitmapscan = off
      SET enable_sort = off SET enable_incremental_sort = off SET jit = off
      SET plan_cache_mode = force_generic_plan', procedure);
  END LOOP;
END $$;
