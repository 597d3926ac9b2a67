-- run, settings
local id = text()
local r = load_run(id)
if not r then return no_run(id) end
read_settings(r)
-- The limit of the busy lanes may have risen.
for _, host in ipairs(call('HKEYS', r.keys .. 'busy')) do offer(r, host) end
save_run(r)
announce()
return {}
