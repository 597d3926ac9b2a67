-- The pace of the host '' is never kept, so it is always due.

local hosts = {}
local function load_host(name)
  if hosts[name] then return hosts[name] end
  local h = {name = name, last = 0, next = 0, paused_until = 0, slow = 0, slow_until = 0, mild = 0, mild_until = 0}
  local record = name ~= '' and call('GET', ROOT .. 'host:' .. name)
  if record then
    h.last, h.next, h.paused_until, h.slow, h.slow_until, h.mild, h.mild_until = unpack_values(record)
  end
  if name ~= '' then hosts[name] = h end
  return h
end

local function save_host(h)
  if h.name == '' then return end
  local needed = math.max(now, h.next, h.paused_until, h.slow_until, h.mild_until) - now
  call('SET', ROOT .. 'host:' .. h.name, pack(h.last, h.next, h.paused_until, h.slow, h.slow_until, h.mild, h.mild_until),
    'PX', string.format('%d', needed / 1000 + HOST_MEMORY_MS))
end

-- slowing is the interval that SlowHost imposes at a time.
local function slowing(h, at)
  return math.max(at < h.slow_until and h.slow or 0, at < h.mild_until and h.mild or 0)
end

-- take_turn counts from now at the earliest, so that idle time earns no burst.
local function take_turn(h, interval)
  h.last = math.max(now, h.next)
  h.next = h.last + math.max(interval, slowing(h, h.last))
  save_host(h)
end
