-- A call costs more than the work it does, so changes to a run's records, leases
-- and counts of leases are gathered, and written with one call each.

local function changes(r)
  local c = r.changes
  if not c then
    c = {jobs = {}, leases = {}, busy = {}, spent = {}}
    r.changes = c
  end
  return c
end

-- Lua's stack bounds the arguments of one call.
local function call_with(command, key, list)
  for i = 1, #list, 4000 do call(command, key, unpack(list, i, math.min(i + 3999, #list))) end
end

local function flush_busy(key, deltas)
  local hosts, set, idle = {}, {}, {}
  for host in pairs(deltas) do hosts[#hosts + 1] = host end
  for first = 0, #hosts - 1, 4000 do
    for i, n in ipairs(call('HMGET', key, unpack(hosts, first + 1, math.min(first + 4000, #hosts)))) do
      local host = hosts[first + i]
      n = (n or 0) + deltas[host]
      if n > 0 then
        set[#set + 1] = host
        set[#set + 1] = n == 1 and '1' or n
      else
        idle[#idle + 1] = host
      end
    end
  end
  call_with('HSET', key, set)
  call_with('HDEL', key, idle)
end

local function flush(r)
  local c = r.changes
  if not c then return end
  r.changes, r.dirty = nil, true
  local records, begun, ended, n = {}, {}, {}, 0
  for key, record in pairs(c.jobs) do
    records[n + 1], records[n + 2], n = key, record, n + 2
  end
  n = 0
  for key, due in pairs(c.leases) do
    if due then begun[n + 1], begun[n + 2], n = due, key, n + 2 else ended[#ended + 1] = key end
  end
  call_with('HSET', r.keys .. 'jobs', records)
  call_with('ZREM', r.keys .. 'leases', ended)
  call_with('ZADD', r.keys .. 'leases', begun)
  call_with('HDEL', r.keys .. 'data', c.spent)
  flush_busy(r.keys .. 'busy', c.busy)
end

-- commit ends every script that changes jobs.
local function commit()
  for _, r in pairs(loaded) do
    if r then
      flush(r)
      if r.dirty then save_run(r) end
    end
  end
end
