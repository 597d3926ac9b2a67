local function job_record(r, key)
  return r.changes and r.changes.jobs[key] or call('HGET', r.keys .. 'jobs', key)
end

local function load_job(r, key)
  local record = r and job_record(r, key)
  if not record then return nil end
  local state, ended, host, priority, order, used, orphaned, token, worker, reason, recovered = unpack_values(record)
  return {key = key, state = state, ended = ended, host = host, priority = priority, order = order, used = used,
    orphaned = orphaned, token = token, worker = worker, reason = reason, recovered = recovered}
end

local function save_job(r, j)
  changes(r).jobs[j.key] =
    pack(j.state, j.ended, j.host, j.priority, j.order, j.used, j.orphaned, j.token, j.worker, j.reason, j.recovered)
end

local function holds(j, token) return j and token ~= '' and j.token == token end

-- All of a run's ready jobs share one sorted set, in the order of their bytes:
-- host, priority, age. A run thus has a fixed number of keys.
local PLACE_WIDTH = 15
local function lane_prefix(host) return string.format('%d:', #host) .. host end
local function place(j)
  return lane_prefix(j.host) .. string.format('%03d%012x', 999 - j.priority, j.order) .. j.key
end

-- offer has the next claim look at a lane, which is one run's jobs for one host.
local function offer(r, host) call('ZADD', r.keys .. 'lanes', 'NX', now, host) end

-- r.wake is no later than the end of any lease or delay, and 0 if there is none.
local function wake_by(r, due)
  if r.wake == 0 or due < r.wake then r.wake = due end
end

local lease_end -- as text; the leases of one script all have the same ttl
local function renew(r, j, ttl)
  lease_end = lease_end or string.format('%d', now - lost + ttl)
  changes(r).leases[j.key] = lease_end
  wake_by(r, now + ttl)
end

-- detach takes a waiting or leased job out of its set and count, before it changes state.
local function detach(r, j, its_place)
  if j.state == LEASED then
    r.leased = r.leased - 1
    local c = changes(r)
    c.leases[j.key], c.busy[j.host] = false, (c.busy[j.host] or 0) - 1
    if r.host_jobs > 0 then offer(r, j.host) end
    return
  end
  r.waiting = r.waiting - 1
  if j.state == DELAYED then
    call('ZREM', r.keys .. 'delayed', j.key)
    if call('HINCRBY', r.keys .. 'resting', j.host, '-1') == 0 then call('HDEL', r.keys .. 'resting', j.host) end
  else
    call('ZREM', r.keys .. 'ready', its_place or place(j))
    if j.token ~= '' then call('SREM', r.keys .. 'lapsed', j.key) end
  end
end

-- requeue, lease and bury take a detached job.

local function requeue(r, j, delay)
  if delay > 0 then
    j.state = DELAYED
    call('ZADD', r.keys .. 'delayed', now + delay, j.key)
    wake_by(r, now + delay)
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
  renew(r, j, ttl)
  local busy = r.changes.busy
  busy[j.host] = (busy[j.host] or 0) + 1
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
