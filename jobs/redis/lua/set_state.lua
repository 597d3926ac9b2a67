-- run, state
local id = text()
local r = load_run(id)
if not r then return no_run(id) end
r.state = text()
save_run(r)
announce()
return {}
