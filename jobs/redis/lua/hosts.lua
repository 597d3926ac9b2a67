-- run, sample size -> hosts
local id, sample = text(), number()
local r = load_run(id)
if not r then return no_run(id) end

local list, seen = {}, {[''] = true}
local function describe(names)
  for _, name in ipairs(names) do
    if not seen[name] then
      seen[name] = true
      local prefix = lane_prefix(name)
      local waiting = call('ZLEXCOUNT', r.keys .. 'ready', '[' .. prefix, '(' .. prefix .. '~')
        + (call('HGET', r.keys .. 'resting', name) or 0)
      local leased, h = tonumber(call('HGET', r.keys .. 'busy', name) or 0), load_host(name)
      if waiting + leased > 0 then
        list[#list + 1] = {name, waiting, leased, math.max(h.paused_until - now, 0), slowing(h, now)}
      end
    end
  end
end
describe(call('HRANDFIELD', r.keys .. 'busy', sample))
describe(call('HRANDFIELD', r.keys .. 'resting', sample))
-- The last lanes are those that are paused or slowed.
describe(call('ZRANGE', r.keys .. 'lanes', -sample, '-1'))
return list
