-- Precedes every script. Times are microseconds since 1970, and never pass
-- through `..`, which rounds to 14 digits. Redis keeps the writes of a script
-- that fails, so each script refuses before it writes.
--
-- FORMAT, MAX_ATTEMPTS, OUTLIVED and QUIET_MS come from the Go side.

local call, pack, unpack_values = redis.call, cmsgpack.pack, cmsgpack.unpack
local ROOT = string.sub(KEYS[1], 1, -#'format' - 1)
local RUNS = ROOT .. 'runs'
local READY, DELAYED, LEASED, DONE, DEAD = 0, 1, 2, 3, 4
local HOST_MEMORY_MS, REPLY_MEMORY_MS = 60000, 120000

local format = call('GET', KEYS[1])
if format and format ~= FORMAT then
  return redis.error_reply('FORMAT ' .. format)
end

local cursor = 0
local function text()
  cursor = cursor + 1
  return ARGV[cursor]
end
local function number() return tonumber(text()) end
local function more() return cursor < #ARGV end

local now = number()
if now == 0 then
  local time = call('TIME')
  now = time[1] * 1000000 + time[2]
end

local function no_run(id) return redis.error_reply('NORUN ' .. id) end

-- Runs

local function decode_run(id, record)
  local r = {id = id, keys = ROOT .. 'run:' .. id .. ':', state = '', priority = 0, interval = 0, host_jobs = 0,
    order = 0, turn = 0, wake = 0, added = 0, waiting = 0, leased = 0, done = 0, dead = 0, logged = 0}
  if record then
    r.state, r.priority, r.interval, r.host_jobs, r.order, r.turn, r.wake,
      r.added, r.waiting, r.leased, r.done, r.dead, r.logged = unpack_values(record)
  end
  return r
end

local function load_run(id)
  local record = call('HGET', RUNS, id)
  return record and decode_run(id, record)
end

local function all_runs()
  local list, records = {}, call('HGETALL', RUNS)
  for i = 1, #records, 2 do
    list[#list + 1] = decode_run(records[i], records[i + 1])
  end
  return list
end

local function save_run(r)
  call('HSET', RUNS, r.id, pack(r.state, r.priority, r.interval, r.host_jobs, r.order, r.turn, r.wake,
    r.added, r.waiting, r.leased, r.done, r.dead, r.logged))
end

-- announce publishes once in QUIET_MS at most; listeners look again when that
-- time is over. A user who may not publish still has a working queue.
local function announce()
  if call('SET', ROOT .. 'quiet', '', 'NX', 'PX', QUIET_MS) then
    redis.pcall('PUBLISH', ROOT .. 'changed', '')
  end
end

-- Tickets. A client numbers its calls, and has one at a time in each of its slots.

local function read_ticket() return {key = ROOT .. 'replies:' .. text(), slot = text(), serial = number()} end

-- recall returns what the ticket's first execution remembered. A straggler
-- whose slot has moved on gets an empty reply, which nobody reads.
local function recall(ticket)
  local record = call('HGET', ticket.key, ticket.slot)
  if not record then return nil end
  local serial, reply = unpack_values(record)
  if serial == ticket.serial then return reply end
  if serial > ticket.serial then return {}, true end
end

local function remember(ticket, reply)
  call('HSET', ticket.key, ticket.slot, pack(ticket.serial, reply))
  call('PEXPIRE', ticket.key, REPLY_MEMORY_MS)
  return reply
end
