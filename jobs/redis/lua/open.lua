-- ticket, id, name, state, settings -> created, run
local ticket = read_ticket()
local id, name, state = text(), text(), text()
local earlier, straggler = recall(ticket)
if straggler then return {} end

local known = call('HGET', ROOT .. 'names', name)
if known then return {earlier and 1 or 0, describe(load_run(known))} end
if load_run(id) then return redis.error_reply('TAKEN ' .. id) end

local r = decode_run(id)
r.state = state
for _, other in ipairs(all_runs()) do
  r.order = math.max(r.order, other.order + 1)
end
call('SET', KEYS[1], FORMAT)
call('HSET', ROOT .. 'names', name, id)
call('HSET', r.keys .. 'about', 'name', name, 'created', now)
read_settings(r)
save_run(r)
remember(ticket, {1})
announce()
return {1, describe(r)}
