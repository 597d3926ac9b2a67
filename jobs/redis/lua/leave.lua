-- run, kind, holder
local id, kind, holder = text(), text(), text()
local r = load_run(id)
if not r then return no_run(id) end
if unseat(r, tagged(kind, holder)) then announce() end
return {}
