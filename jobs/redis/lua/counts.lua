-- run -> counts
local id = text()
local r = load_run(id)
if not r then return no_run(id) end
return {r.waiting, r.leased, r.done, r.dead, r.logged}
