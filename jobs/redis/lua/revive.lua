-- ticket, run, where to start, limit -> revived, where to go on
local ticket = read_ticket()
local earlier = recall(ticket)
if earlier then return earlier end
local id, from, limit = text(), number(), text()
local r = load_run(id)
if not r then return no_run(id) end

local keys = call('ZRANGEBYSCORE', r.keys .. 'dead', from, '+inf', 'LIMIT', '0', limit)
if #keys == 0 then return {0, from} end
for _, key in ipairs(keys) do
  local j = load_job(r, key)
  j.used, j.reason, from = 0, '', j.order + 1
  requeue(r, j, 0)
  call('ZREM', r.keys .. 'dead', key)
end
r.dead = r.dead - #keys
commit()
announce()
return remember(ticket, {#keys, from})
