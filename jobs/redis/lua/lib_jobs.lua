local function load_job(r, key)
  local record = r and call('HGET', r.keys .. 'jobs', key)
  if not record then return nil end
  local j = {key = key, state = 0, ended = '', host = '', priority = 0, order = 0, used = 0, orphaned = 0}
  j.state, j.ended, j.host, j.priority, j.order, j.used, j.orphaned, j.token, j.worker, j.reason = unpack_values(record)
  return j
end

local function save_job(r, j)
  call('HSET', r.keys .. 'jobs', j.key,
    pack(j.state, j.ended, j.host, j.priority, j.order, j.used, j.orphaned, j.token, j.worker, j.reason))
end

local function holds(j, token) return j and token ~= '' and j.token == token end

-- All of a run's ready jobs share one sorted set, in the order of their bytes:
-- host, priority, age. A run thus has a fixed number of keys.
local PLACE_WIDTH = 15
local function lane_prefix(host) return #host .. ':' .. host end
local function place(j)
  return lane_prefix(j.host) .. string.format('%03d%012x', 999 - j.priority, j.order) .. j.key
end

-- offer has the next claim look at a lane, which is one run's jobs for one host.
local function offer(r, host) call('ZADD', r.keys .. 'lanes', 'NX', now, host) end

-- r.wake is no later than the end of any lease or delay, and 0 if there is none.
local function set_timer(r, set, key, due)
  call('ZADD', r.keys .. set, due, key)
  if r.wake == 0 or due < r.wake then r.wake = due end
end

-- detach takes a waiting or leased job out of its set and count, before it changes state.
local function detach(r, j)
  if j.state == LEASED then
    r.leased = r.leased - 1
    call('ZREM', r.keys .. 'leases', j.key)
    if call('HINCRBY', r.keys .. 'busy', j.host, '-1') == 0 then call('HDEL', r.keys .. 'busy', j.host) end
    if r.host_jobs > 0 then offer(r, j.host) end
    return
  end
  r.waiting = r.waiting - 1
  if j.state == DELAYED then
    call('ZREM', r.keys .. 'delayed', j.key)
    if call('HINCRBY', r.keys .. 'resting', j.host, '-1') == 0 then call('HDEL', r.keys .. 'resting', j.host) end
  else
    call('ZREM', r.keys .. 'ready', place(j))
    if j.token ~= '' then call('SREM', r.keys .. 'lapsed', j.key) end
  end
end

-- requeue, lease and bury take a detached job.

local function requeue(r, j, delay)
  if delay > 0 then
    j.state = DELAYED
    set_timer(r, 'delayed', j.key, now + delay)
    call('HINCRBY', r.keys .. 'resting', j.host, '1')
  else
    j.state = READY
    call('ZADD', r.keys .. 'ready', '0', place(j))
    offer(r, j.host)
  end
  r.waiting = r.waiting + 1
  save_job(r, j)
end

local function lease(r, j, ttl)
  j.state = LEASED
  r.leased = r.leased + 1
  set_timer(r, 'leases', j.key, now + ttl)
  call('HINCRBY', r.keys .. 'busy', j.host, '1')
  save_job(r, j)
end

local function log(r, key, data, dead, reason)
  r.logged = r.logged + 1
  call('XADD', r.keys .. 'log', string.format('%d-0', r.logged), 'entry', pack(key, data, dead, reason))
end

local function job_data(r, j) return call('HGET', r.keys .. 'data', j.key) or '' end

local function bury(r, j, reason)
  j.state, j.reason, j.token, j.worker = DEAD, reason, '', ''
  r.dead = r.dead + 1
  save_job(r, j)
  call('ZADD', r.keys .. 'dead', j.order, j.key)
  log(r, j.key, job_data(r, j), 1, reason)
end

local function hand_back(r, j)
  detach(r, j)
  j.token, j.worker = '', ''
  requeue(r, j, 0)
end

-- add_jobs queues the new jobs among the remaining arguments, and counts them.
local function add_jobs(r)
  local before = r.added
  while more() do
    local j = {key = text(), host = text(), priority = number(), order = r.added, ended = '', used = 0, orphaned = 0,
      token = '', worker = '', reason = ''}
    local data = text()
    if call('HEXISTS', r.keys .. 'jobs', j.key) == 0 then
      r.added = r.added + 1
      if data ~= '' then call('HSET', r.keys .. 'data', j.key, data) end
      requeue(r, j, 0)
    end
  end
  return r.added - before
end

-- end_lease detaches the job of the lease in the arguments and hands it to
-- settle. The job remembers how the lease ended, which tells a repeated call
-- from a lost lease.
local function end_lease(how, settle)
  local r = load_run(text())
  local j = load_job(r, text())
  local token = text()
  if j and j.ended == how .. token then return {} end
  if not holds(j, token) then return redis.error_reply('LOST lease') end
  detach(r, j)
  j.token, j.worker, j.ended = '', '', how .. token
  settle(r, j)
  save_run(r)
  announce()
  return {}
end
