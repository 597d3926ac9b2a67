-- run, kind, holder
local id, kind, holder = text(), text(), text()
local r = load_run(id)
if not r then return no_run(id) end
if call('HDEL', r.keys .. 'seats', seat_field(kind, holder)) == 1 then announce() end
return {}
