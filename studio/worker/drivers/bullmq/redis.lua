-- The procedures of driver.py. `bull` holds BullMQ's scripts.
-- A job's hash has two fields more than BullMQ gives it: `record`, and `token` while it is lent.

local call, pack = redis.call, cmsgpack.pack
local namespace, version = ARGV[1] .. ":", tonumber(ARGV[2])
local clock = call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local VERSION, NAMES, NEW_QUEUE = namespace .. "version", namespace .. "names", namespace .. "new-queue"
-- Each job's queue, by its id. Layout 1 has only a list of its own queues to look through.
local IDS, LAYOUT_1_NAMES = namespace .. "ids", namespace .. "queues"
local NOTE_EXPIRY = namespace .. "note-expiry"
-- A prioritized job's score is its priority times this, plus its place in line.
local BAND = 0x100000000
-- The score of a paused tenant's job, once it has come to the front.
local PARKED = "inf"
-- BullMQ has two sets of finished jobs. These states tell apart the jobs within each.
local SUBSETS = { "cancelled", "delivery_unknown" }

local function key(queue, name)
  return namespace .. queue .. ":" .. name
end

local function keys(queue, ...)
  local names = { ... }
  for place, name in ipairs(names) do
    names[place] = key(queue, name)
  end
  return names
end

local function subset(queue, state)
  return namespace .. state .. "/" .. queue
end

local function each(jobs, procedure, lease)
  local answers = {}
  for place, job in ipairs(jobs) do
    answers[place] = procedure(job, lease)
  end
  return answers
end

local function read(queue, id)
  local job = redis.pcall("HMGET", key(queue, id),
    "data", "record", "token", "finishedOn", "timestamp", "priority", "opts")
  return job[1] and {
    queue = queue,
    id = id,
    data = job[1],
    record = job[2] or nil,
    lent = job[3] ~= false,
    finished = tonumber(job[4]),
    added = tonumber(job[5]),
    priority = tonumber(job[6]) or 0,
    delay = not job[2] and tonumber(cjson.decode(job[7]).delay) or 0,
  } or false
end

local function find(id)
  local queue = call("HGET", IDS, id)
  if queue then return read(queue, id) end
  for _, name in ipairs(call("SMEMBERS", LAYOUT_1_NAMES)) do
    local job = read(name, id)
    if job then return job end
  end
  return false
end

local function register(queue)
  -- A full server refuses these writes, and can still be looked into.
  if redis.pcall("SADD", NAMES, queue) == 1 then redis.pcall("ZADD", NEW_QUEUE, 0, "0") end
end

local function set_of(list)
  local set = {}
  for _, each in ipairs(list) do set[each] = true end
  return set
end

local function tenant_of(queue, id)
  local hash = key(queue, id)
  local parsed, job = pcall(cjson.decode, call("HGET", hash, "record") or call("HGET", hash, "data"))
  return parsed and type(job) == "table" and type(job.tenant) == "string" and job.tenant or ""
end

-- The ids of the unfinished jobs in the same digest as this record, if it is in one.
local function digest_of(record)
  local digest = record and record:match('"digest": "(%w+)"')
  return digest and namespace .. "digest/" .. digest
end

local function leave_digest(id, record)
  local digest = digest_of(record)
  if digest then call("ZREM", digest, id) end
end

-- Adds a job to the set of each of its recipients, or removes it, by the command.
local function index_recipients(command, queue, id, record)
  for hash in (record and record:match('"recipients": (%b[])') or ""):gmatch("%w+") do
    call(command, namespace .. "recipient/" .. hash, queue .. ":" .. id)
  end
end

-- BullMQ has put the job last among those of its priority. Move it up to just behind its own
-- tenant's last job, or to second place if there is none, which makes tenants take turns.
local function take_place(queue, id, tenant)
  local line, lasts = key(queue, "prioritized"), subset(queue, "last")
  local score = tonumber(call("ZSCORE", line, id))
  if not score then return end
  local floor = score - score % BAND
  local name = string.format("%d %s", floor / BAND, tenant)
  local last = call("HGET", lasts, name)
  local ahead = last and last ~= id and tonumber(call("ZSCORE", line, last))
  call("HSET", lasts, name, id)
  if not ahead or ahead < floor or ahead > score then
    local first = call("ZRANGEBYSCORE", line, floor, "+inf", "WITHSCORES", "LIMIT", 0, 1)
    if first[1] == id or tenant_of(queue, first[1]) == tenant then return end
    ahead = tonumber(first[2])
  end
  if ahead + 1 < score then call("ZADD", line, ahead + 1, id) end
end

local function promote(queue, id)
  bull.promote(keys(queue, "delayed", "wait", "paused", "meta", "prioritized", "active", "pc",
    "events", "marker"), { key(queue, ""), id })
  take_place(queue, id, tenant_of(queue, id))
end

local function became_due(queue, limit)
  -- A delayed job's score is its time, with 12 bits more for its order.
  return call("ZRANGEBYSCORE", key(queue, "delayed"), 0, (now + 1) * 0x1000 - 1, "LIMIT", 0, limit)
end

local function next_in_line(queue)
  return call("LINDEX", key(queue, "wait"), -1)
    or call("ZRANGEBYSCORE", key(queue, "prioritized"), "-inf", "(" .. PARKED, "LIMIT", 0, 1)[1]
end

local function park(queue, id, tenant)
  call("RPOP", key(queue, "wait"))
  call("ZADD", key(queue, "prioritized"), PARKED, id)
  call("RPUSH", subset(queue, "parked") .. "/" .. tenant, id)
  call("SADD", subset(queue, "parked"), tenant)
end

local function resumed_tenant(queue, skip)
  for _, tenant in ipairs(call("SMEMBERS", subset(queue, "parked"))) do
    if not skip[tenant] then return tenant end
  end
end

local function unpark(queue, tenant, limit)
  local line = key(queue, "prioritized")
  local ids = call("LPOP", subset(queue, "parked") .. "/" .. tenant, limit) or {}
  if #ids < limit then call("SREM", subset(queue, "parked"), tenant) end
  for _, id in ipairs(ids) do
    if call("ZSCORE", line, id) == PARKED then
      local priority = tonumber(call("HGET", key(queue, id), "priority")) or 0
      call("ZADD", line, priority * BAND + call("INCR", key(queue, "pc")) % BAND, id)
      take_place(queue, id, tenant)
    end
  end
end

local function file_under(state, job)
  for _, name in ipairs(SUBSETS) do
    if name == state then call("ZADD", subset(job.queue, name), job.finished, job.id) end
  end
end

local function insert(job)
  local queue, hash = job.queue, key(job.queue, job.id)
  register(queue)
  call("HSET", IDS, job.id, queue)
  if job.finished then
    call("HSET", hash, "name", "email", "data", job.data, "opts", "{}",
      "timestamp", now, "finishedOn", job.finished)
    call("ZADD", key(queue, job.set), job.finished, job.id)
    file_under(job.state, job)
  else
    local options = pack({ priority = job.priority, delay = job.delay })
    local arguments = { pack({ key(queue, ""), job.id, "email", now }), job.data, options }
    if job.delay > 0 then
      bull.addDelayedJob(
        keys(queue, "marker", "meta", "id", "delayed", "completed", "events"), arguments)
    else
      bull.addPrioritizedJob(keys(queue, "marker", "meta", "id", "prioritized", "delayed",
        "completed", "active", "events", "pc"), arguments)
      take_place(queue, job.id, job.tenant)
    end
    local digest = digest_of(job.record)
    if digest then call("ZADD", digest, now, job.id) end
  end
  call("HSET", hash, "record", job.record)
  index_recipients("SADD", queue, job.id, job.record)
  return false
end

local function extend(job, lease)
  local hash = key(job.queue, job.id)
  if call("HGET", hash, "token") ~= job.token then return false end
  if not call("LPOS", key(job.queue, "active"), job.id) then return false end
  -- The lock expires even while Redis is down. The job is still this worker's until it is stalled.
  call("SET", hash .. ":lock", job.token, "PX", lease)
  call("SREM", key(job.queue, "stalled"), job.id)
  return true
end

local function write(job, lease)
  if not extend(job, lease) then return false end
  local queue, hash = job.queue, key(job.queue, job.id)
  local before = call("HGET", hash, "record")
  if job.set == "completed" and job.id:sub(1, 3) == "ms-" then
    -- Our own jobs have no parents or listeners, which take BullMQ's script a dozen commands.
    call("LREM", key(queue, "active"), -1, job.id)
    call("DEL", hash .. ":lock")
    call("ZADD", key(queue, "completed"), job.finished, job.id)
    call("HSET", hash, "returnvalue", cjson.encode(job.state), "finishedOn", job.finished)
  elseif job.finished then
    local options = { token = job.token, keepJobs = {}, attempts = 1, maxMetricsSize = "" }
    local failed = job.set == "failed"
    bull.moveToFinished(
      keys(queue, "wait", "active", "prioritized", "events", "stalled", "limiter", "delayed",
        "paused", "meta", "pc", job.set, job.id, "metrics:" .. job.set, "marker"),
      { job.id, job.finished, failed and "failedReason" or "returnvalue",
        failed and job.state or cjson.encode(job.state), job.set, "", key(queue, ""),
        pack(options) })
  elseif job.state == "waiting" then
    bull.moveToDelayed(
      keys(queue, "marker", "active", "prioritized", "delayed", job.id, "events", "meta",
        "stalled", "wait", "limiter", "pc"),
      { key(queue, ""), now, job.id, job.token, job.delay, "1", "", "0" })
  end
  if job.finished then
    leave_digest(job.id, before)
    file_under(job.state, job)
  end
  call("HSET", hash, "record", job.record)
  if not (before and before:find('"recipients":', 1, true)) then
    index_recipients("SADD", queue, job.id, job.record)
  end
  if job.data then call("HSET", hash, "data", job.data) end
  if job.state ~= "running" then call("HDEL", hash, "token") end
  return true
end

local function swap(given)
  local old = given.old
  local job = read(old.queue, old.id)
  for _, field in ipairs({ "record", "data", "lent", "finished" }) do
    if not job or job[field] ~= old[field] then return false end
  end
  leave_digest(old.id, old.record)
  if bull.removeJob(keys(old.queue, old.id, "repeat"), { old.id, "0", key(old.queue, "") }) ~= 1 then
    return false
  end
  for _, name in ipairs(SUBSETS) do call("ZREM", subset(old.queue, name), old.id) end
  index_recipients("SREM", old.queue, old.id, old.record)
  insert(given.new)
  return true
end

local procedures = {}

function procedures.add(given)
  call("SETNX", VERSION, 1)
  return each(given.jobs, function(job) return find(job.id) or insert(job) end)
end

function procedures.find(given)
  return find(given.id)
end

function procedures.jobs_of(given)
  local addresses = {}
  for _, hash in ipairs(given.recipients) do
    for _, member in ipairs(call("SMEMBERS", namespace .. "recipient/" .. hash)) do
      local queue, id = member:match("^(.-):(.*)$")
      addresses[#addresses + 1] = { queue = queue, id = id }
    end
  end
  return addresses
end

function procedures.read_many(given)
  local jobs, size = {}, 0
  for place, address in ipairs(given.jobs) do
    jobs[place] = read(address.queue, address.id)
    size = size + (jobs[place] and #jobs[place].data or 0)
    if size >= given.bytes then break end
  end
  return jobs
end

function procedures.swap_many(given)
  return each(given.swaps, swap)
end

function procedures.claim(given)
  local queue, skip, lent, size = given.queue, set_of(given.skip), {}, 0
  if call("HEXISTS", key(queue, "meta"), "paused") == 1 then return lent end
  bull.moveStalledJobsToWait(
    keys(queue, "stalled", "wait", "active", "stalled-check", "meta", "paused", "marker",
      "events", "repeat"),
    { given.max_stalls, key(queue, ""), now, given.stall_check })
  local due, resumed = became_due(queue, given.page), resumed_tenant(queue, skip)
  for _, id in ipairs(due) do promote(queue, id) end
  if resumed then unpark(queue, resumed, given.page) end

  -- It is given no delayed jobs to promote, since it would put them all last.
  local lists = keys(queue, "wait", "active", "prioritized", "events", "stalled", "limiter",
    "no-delayed", "paused", "meta", "pc", "marker")
  local arguments = { key(queue, ""), now, pack({ token = given.token, lockDuration = given.lease }) }
  local function lend_next()
    local id = bull.moveToActive(lists, arguments)[2]
    if id == 0 then return false end
    local job = read(queue, id)
    if job then
      lent[#lent + 1], size = job, size + #job.data
      call("HSET", key(queue, id), "token", given.token)
    else
      -- Someone deleted its hash, so nothing is left to send.
      call("LREM", key(queue, "active"), 1, id)
      call("DEL", key(queue, id))
    end
    return job or {}
  end

  local function lend_rest_of(digest)
    local most, full = #lent + given.digest_jobs, size + given.bytes
    for _, id in ipairs(digest and call("ZRANGE", digest, 0, 4 * given.digest_jobs) or {}) do
      if #lent >= most or size >= full then return end
      local stalled = call("HEXISTS", key(queue, id), "token") == 1
      if call("ZREM", key(queue, "delayed"), id) + call("ZREM", key(queue, "prioritized"), id) > 0
        or stalled and call("LREM", key(queue, "wait"), -1, id) > 0 then
        call("RPUSH", key(queue, "wait"), id)
        lend_next()
      end
    end
  end

  local parked = 0
  while #lent < given.limit and size < given.bytes and parked < given.page do
    local id = next_in_line(queue)
    if not id then break end
    local tenant = given.skip[1] and tenant_of(queue, id)
    if tenant and skip[tenant] then
      park(queue, id, tenant)
      parked = parked + 1
    else
      local job = lend_next()
      if not job then break end
      lend_rest_of(digest_of(job.record))
    end
  end
  if call("EXISTS", key(queue, "prioritized")) == 0 then call("DEL", subset(queue, "last")) end
  if lent[1] then return lent end
  return (resumed or due[1] or parked == given.page) and cjson.null or lent
end

function procedures.renew(given)
  -- Fails on a replica, and on a server that is full.
  if not given.jobs[1] then call("SET", VERSION, call("GET", VERSION) or 1) end
  return each(given.jobs, extend, given.lease)
end

function procedures.write(given)
  return each(given.jobs, write, given.lease)
end

function procedures.busy(given)
  local queue = given.queue
  register(queue)
  if call("EXISTS", key(queue, "active")) == 1 then return true end
  if call("HEXISTS", key(queue, "meta"), "paused") == 1 then return false end
  -- A paused tenant's job counts until a claim has parked it.
  local id = next_in_line(queue) or became_due(queue, 1)[1]
  return (id or resumed_tenant(queue, set_of(given.skip))) ~= nil
end

-- Since tenants take turns, each one's oldest job is near the front of its priority.
function procedures.oldest_due(given)
  local queue, skip, oldest = given.queue, set_of(given.skip), nil
  if call("HEXISTS", key(queue, "meta"), "paused") == 1 then return cjson.null end
  local function consider(id)
    local job = call("HMGET", key(queue, id), "record", "timestamp", "delay")
    if not job[2] or given.skip[1] and skip[tenant_of(queue, id)] then return false end
    local at = job[1] and tonumber(job[1]:match('"at": ([%d.]+)'))
    oldest = math.min(oldest or now, at and at * 1000 or job[2] + (job[3] or 0))
    return true
  end

  each(call("LRANGE", key(queue, "wait"), -given.page, -1), consider)
  local floor = 0
  while floor do
    local front = call("ZRANGEBYSCORE", key(queue, "prioritized"), floor, "(" .. PARKED,
      "WITHSCORES", "LIMIT", 0, given.page)
    for place = 1, #front, 2 do consider(front[place]) end
    floor = front[1] and (math.floor(front[#front] / BAND) + 1) * BAND
  end
  for _, tenant in ipairs(call("SMEMBERS", subset(queue, "parked"))) do
    for _, id in ipairs(call("LRANGE", subset(queue, "parked") .. "/" .. tenant, 0, given.page)) do
      if skip[tenant] or call("ZSCORE", key(queue, "prioritized"), id) and consider(id) then break end
    end
  end
  for _, id in ipairs(became_due(queue, given.skip[1] and -1 or 1)) do
    if consider(id) then break end
  end
  for _, id in ipairs(call("LRANGE", key(queue, "active"), 0, -1)) do
    if call("EXISTS", key(queue, id) .. ":lock") == 0 then consider(id) end
  end
  return oldest or cjson.null
end

function procedures.queues()
  return call("SUNION", NAMES, LAYOUT_1_NAMES)
end

function procedures.unfinished()
  local names = {}
  for _, queue in ipairs(procedures.queues()) do
    if call("EXISTS", unpack(keys(queue, "wait", "prioritized", "delayed", "active"))) > 0 then
      names[#names + 1] = queue
    end
  end
  return names
end

-- BullMQ keeps no list of queues. Each call goes on through the keys from where the last stopped.
function procedures.discover()
  local cursor = namespace .. "cursor"
  local step = call("SCAN", call("GET", cursor) or 0, "MATCH", key("*", "id"), "COUNT", 10000)
  table.insert(step[2], key("default", "id"))
  for _, name in ipairs(step[2]) do
    register(name:sub(#namespace + 1, -#":id" - 1))
  end
  redis.pcall("SET", cursor, step[1])
  return true
end

function procedures.counts(given)
  local queue = given.queue
  local cancelled = call("ZCARD", subset(queue, "cancelled"))
  local unknown = call("ZCARD", subset(queue, "delivery_unknown"))
  return {
    waiting = call("LLEN", key(queue, "wait")) + call("ZCARD", key(queue, "prioritized"))
      + call("ZCARD", key(queue, "delayed")),
    running = call("LLEN", key(queue, "active")),
    sent = call("ZCARD", key(queue, "completed")) - cancelled,
    failed = call("ZCARD", key(queue, "failed")) - unknown,
    cancelled = cancelled,
    delivery_unknown = unknown,
  }
end

function procedures.list(given)
  local range = (given.set == "wait" or given.set == "active") and "LRANGE" or "ZRANGE"
  return call(range, key(given.queue, given.set), given.first, given.last)
end

function procedures.purge(given)
  local queue, removed = given.queue, 0
  for _, set in ipairs({ "completed", "failed" }) do
    local ids = call("ZRANGEBYSCORE", key(queue, set), "-inf", given.before, "LIMIT", 0, given.limit)
    for _, id in ipairs(ids) do
      index_recipients("SREM", queue, id, call("HGET", key(queue, id), "record"))
    end
    ids = bull.cleanJobsInSet(
      keys(queue, set, "events", "repeat"), { key(queue, ""), given.before, given.limit, set })
    if ids[1] then call("HDEL", IDS, unpack(ids)) end
    removed = removed + #ids
  end
  for _, state in ipairs(SUBSETS) do
    call("ZREMRANGEBYSCORE", subset(queue, state), "-inf", given.before)
  end
  return removed
end

function procedures.reserve(given)
  local turns, seconds = namespace .. "turns", clock[1] + clock[2] / 1e6
  local ahead = (call("HGET", turns, given.server) or 0) - seconds
  local wait = ahead > given.patience and 0 or math.max(ahead + given.interval, 0)
  if wait <= given.patience then call("HSET", turns, given.server, seconds + wait) end
  return wait
end

function procedures.notes(given)
  local hash, found = namespace .. "notes/" .. given.kind, {}
  for _, name in ipairs(given.keys or call("HKEYS", hash)) do
    local expires = tonumber(call("ZSCORE", NOTE_EXPIRY, given.kind .. " " .. name))
    if not expires or expires > now then found[name] = call("HGET", hash, name) or nil end
  end
  return found
end

function procedures.set_notes(given)
  if given.version > (tonumber(call("GET", VERSION)) or 1) then call("SET", VERSION, given.version) end
  local hash = namespace .. "notes/" .. given.kind
  for name, text in pairs(given.notes) do
    if text == cjson.null then call("HDEL", hash, name) else call("HSET", hash, name, text) end
    if given.keep and text ~= cjson.null then
      call("ZADD", NOTE_EXPIRY, now + given.keep, given.kind .. " " .. name)
    else
      call("ZREM", NOTE_EXPIRY, given.kind .. " " .. name)
    end
  end
  return true
end

function procedures.purge_notes(given)
  local expired = call("ZRANGEBYSCORE", NOTE_EXPIRY, "-inf", now, "LIMIT", 0, given.limit)
  for _, entry in ipairs(expired) do
    local kind, name = entry:match("^(%S+) (.*)$")
    call("HDEL", namespace .. "notes/" .. kind, name)
    call("ZREM", NOTE_EXPIRY, entry)
  end
  return #expired
end

local stored = tonumber(call("GET", VERSION)) or version
if stored > version then return stored end
return cjson.encode(procedures[ARGV[3]](cjson.decode(ARGV[4])))
