-- ticket, worker, max, ttl, token, runs... -> time until a job may be due, leases
-- sqlite/claim.go takes the same steps.
local ticket = read_ticket()
local worker, max, ttl, token = text(), number(), number(), text()

-- These bound the time for which one claim holds up Redis.
local SWEEP, corrections_left = 256, 1024

local runs, by_id = {}, {}
if not more() then runs = all_runs() end
while more() do
  local id = text()
  runs[#runs + 1] = load_run(id)
  if not runs[#runs] then return no_run(id) end
end
for _, r in ipairs(runs) do by_id[r.id] = r end

local leases, granted, full, soonest, changed = {}, {}, max <= 0, nil, false

local function expect(due) soonest = math.min(soonest or due, due) end

local function grant(r, j)
  lease(r, j, ttl)
  r.dirty = true
  leases[#leases + 1] = {r.id, j.key, j.host, j.priority, job_data(r, j), j.used + 1, j.token, j.orphaned}
  granted[#granted + 1] = {r.id, j.key, j.token}
  full = j.orphaned == 1 or #leases >= max
end

local function first_timer(r, set)
  return tonumber(call('ZRANGE', r.keys .. set, '0', '0', 'WITHSCORES')[2])
end

local function reset_wake(r)
  local lease_end, delay_end = first_timer(r, 'leases'), first_timer(r, 'delayed')
  local wake = math.min(lease_end or delay_end or 0, delay_end or lease_end or 0)
  if wake ~= r.wake then r.wake, r.dirty = wake, true end
end

-- sweep makes ready the jobs whose delay or lease is over. The latter keep
-- their token, because a late worker may still finish.
local function sweep(r)
  if r.wake == 0 or r.wake > now then return end
  for _, set in ipairs({'leases', 'delayed'}) do
    for _, key in ipairs(call('ZRANGEBYSCORE', r.keys .. set, '-inf', now, 'LIMIT', '0', SWEEP)) do
      local j = load_job(r, key)
      detach(r, j)
      if j.state == LEASED and j.used + 1 >= MAX_ATTEMPTS then
        j.used, j.orphaned = j.used + 1, 1
        bury(r, j, OUTLIVED)
      else
        if j.state == LEASED then call('SADD', r.keys .. 'lapsed', key) end
        requeue(r, j, 0)
      end
      r.dirty, changed = true, true
    end
  end
  reset_wake(r)
end

-- take_from leases the first job of the run's longest-due lane. A lane's time
-- is only a lower bound, corrected here, so that a turn or a pause need not
-- touch every run that has jobs for the host.
local function take_from(r)
  local lanes = r.keys .. 'lanes'
  while r.waiting > 0 do
    local lane = call('ZRANGE', lanes, '0', '0', 'WITHSCORES')
    local name, due = lane[1], tonumber(lane[2])
    if not name then return false end
    if due > now or corrections_left == 0 then
      expect(due)
      return false
    end
    local prefix, h = lane_prefix(name), load_host(name)
    local first = call('ZRANGEBYLEX', r.keys .. 'ready', '[' .. prefix, '(' .. prefix .. '~', 'LIMIT', '0', '2')
    due = math.max(h.next, h.paused_until)

    if #first == 0 or name ~= '' and r.host_jobs > 0 and tonumber(call('HGET', r.keys .. 'busy', name) or 0) >= r.host_jobs then
      call('ZREM', lanes, name)
    elseif due > now then
      call('ZADD', lanes, due, name)
    else
      local j = load_job(r, string.sub(first[1], #prefix + PLACE_WIDTH + 1))
      if j.token ~= '' then j.used, j.orphaned = j.used + 1, 1 end
      if j.orphaned == 1 and #leases > 0 then
        full = true
        return false
      end
      take_turn(h, name == '' and 0 or r.interval)
      detach(r, j)
      j.token, j.worker = token .. #leases, worker
      grant(r, j)
      if first[2] then call('ZADD', lanes, h.next, name) else call('ZREM', lanes, name) end
      return true
    end
    corrections_left = corrections_left - 1
  end
  return false
end

-- repeat_claim renews the leases whose reply never arrived.
local function repeat_claim(earlier)
  for _, l in ipairs(earlier) do
    local r = by_id[l[1]]
    local j = load_job(r, l[2])
    if holds(j, l[3]) and (full or r.state ~= 'active') then
      hand_back(r, j)
      r.dirty, changed = true, true
    elseif holds(j, l[3]) then
      detach(r, j)
      grant(r, j)
    end
  end
end

local function fill()
  local open, turn = {}, now
  for _, r in pairs(by_id) do
    turn = math.max(turn, r.turn)
    if r.state == 'active' and r.waiting + r.leased > 0 then
      sweep(r)
      open[#open + 1] = r
    end
  end
  while #open > 0 and not full do
    local best = 1
    for i = 2, #open do
      local a, b = open[i], open[best]
      if a.priority > b.priority or a.priority == b.priority and (a.turn < b.turn or a.turn == b.turn and a.order < b.order) then
        best = i
      end
    end
    local r = open[best]
    if take_from(r) then
      turn = turn + 1
      r.turn = turn
    else
      table.remove(open, best)
      if #leases == 0 and r.wake > 0 then
        reset_wake(r)
        if r.wake > 0 then expect(r.wake) end
      end
    end
  end
end

local earlier, straggler = recall(ticket)
if straggler then return {} end
if earlier then repeat_claim(earlier) end
if #leases == 0 then fill() end

for _, r in pairs(by_id) do
  if r.dirty then save_run(r) end
end
if changed then announce() end
if #leases == 0 then return {soonest and math.max(soonest - now, 1) or 0, {}} end
remember(ticket, granted)
return {0, leases}
