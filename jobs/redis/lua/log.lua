-- run, first stream ID, limit -> entries
local id, first, limit = text(), text(), text()
local r = load_run(id)
if not r then return no_run(id) end
if limit == '0' then return {} end
local entries = call('XRANGE', r.keys .. 'log', first, '+', 'COUNT', limit)
for i, entry in ipairs(entries) do entries[i] = {unpack_values(entry[2][2])} end
return entries
