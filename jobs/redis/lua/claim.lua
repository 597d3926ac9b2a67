-- ticket, silence, ttl, token, number of claims, (worker, max)..., runs...
--   -> time until a job may be due, leases
-- Serves several claims, one after the other. sqlite/claim.go takes the same steps.
local ticket = read_ticket()
pulse(number())
local ttl, token, claims = number(), text(), {}
for i = 1, 2 * number() do claims[i] = text() end

-- These bound the time for which one script holds up Redis.
local SWEEP, corrections_left = 256, 1024

local runs, by_id = {}, {}
if not more() then runs = all_runs() end
while more() do
  local id = text()
  runs[#runs + 1] = load_run(id)
  if not runs[#runs] then return no_run(id) end
end
for _, r in ipairs(runs) do by_id[r.id] = r end

local leases, granted, soonest, changed = {}, {}, nil, false

-- The claim that is being served, and the number of leases that it has.
local claim, worker, max, got, full = 0, nil, 0, 0, false
local function next_claim()
  repeat
    claim, got = claim + 1, 0
    worker, max = claims[2 * claim - 1], tonumber(claims[2 * claim] or 1)
  until max > 0
  full = not worker
end
next_claim()

local function expect(due) soonest = math.min(soonest or due, due) end

-- has_room moves on to the next claim if the job must come alone.
local function has_room(j)
  if j.orphaned == 1 and got > 0 then next_claim() end
  return not full
end

local function grant(r, j)
  j.worker = worker
  lease(r, j, ttl)
  leases[#leases + 1] = {r.id, j.key, j.host, j.priority, job_data(r, j), j.used + 1, j.token, j.orphaned, claim - 1}
  local n = #granted
  granted[n + 1], granted[n + 2], granted[n + 3] = r.id, j.key, j.token
  got = got + 1
  if j.orphaned == 1 or got >= max then next_claim() end
end

local function first_timer(r, set)
  return tonumber(call('ZRANGE', r.keys .. set, '0', '0', 'WITHSCORES')[2])
end

local function reset_wake(r)
  flush(r)
  local lease_end, delay_end = first_timer(r, 'leases'), first_timer(r, 'delayed')
  lease_end = lease_end and lease_end + lost
  local wake = math.min(lease_end or delay_end or 0, delay_end or lease_end or 0)
  if wake ~= r.wake then r.wake, r.dirty = wake, true end
end

-- sweep makes ready the jobs whose delay or lease is over. The latter keep
-- their token, because a late worker may still finish.
local function sweep(r)
  if r.wake == 0 or r.wake > now then return end
  flush(r)
  for _, set in ipairs({'leases', 'delayed'}) do
    local over = set == 'leases' and now - lost or now
    for _, key in ipairs(call('ZRANGEBYSCORE', r.keys .. set, '-inf', over, 'LIMIT', '0', SWEEP)) do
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

local function busy(r, host)
  return (call('HGET', r.keys .. 'busy', host) or 0) + (r.changes and r.changes.busy[host] or 0)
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

    if #first == 0 or name ~= '' and r.host_jobs > 0 and busy(r, name) >= r.host_jobs then
      call('ZREM', lanes, name)
    elseif due > now then
      call('ZADD', lanes, due, name)
    else
      local j = load_job(r, string.sub(first[1], #prefix + PLACE_WIDTH + 1))
      if j.token ~= '' then j.used, j.orphaned = j.used + 1, 1 end
      if not has_room(j) then return false end
      take_turn(h, name == '' and 0 or r.interval)
      detach(r, j, first[1])
      j.token = token .. string.format('%d', #leases)
      grant(r, j)
      if first[2] then call('ZADD', lanes, string.format('%d', h.next), name) else call('ZREM', lanes, name) end
      return true
    end
    corrections_left = corrections_left - 1
  end
  return false
end

-- repeat_claim gives out again the leases whose reply never arrived.
local function repeat_claim(earlier)
  for i = 1, #earlier, 3 do
    local r = load_run(earlier[i])
    local j = load_job(r, earlier[i + 1])
    if holds(j, earlier[i + 2]) then
      detach(r, j)
      if by_id[r.id] and r.state == 'active' and has_room(j) then
        grant(r, j)
      else
        j.token, j.worker, changed = '', '', true
        requeue(r, j, 0)
      end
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
      if got == 0 and not full and r.wake > 0 then
        reset_wake(r)
        if r.wake > 0 then expect(r.wake) end
      end
    end
  end
end

local earlier, straggler = recall(ticket)
if straggler then return {} end
if earlier then repeat_claim(earlier) end
-- Those who already have some of the repeated leases get no more.
if got > 0 then next_claim() end
if not full then fill() end

commit()
if changed then announce() end
if #leases > 0 then remember(ticket, granted) end
return {soonest and math.max(soonest - now, 1) or 0, leases}
