-- ticket, run, has a note, note, number of jobs, jobs... -> added
local ticket = read_ticket()
local earlier = recall(ticket)
if earlier then return earlier end
local id, has_note, note = text(), number() == 1, text()
local r = load_run(id)
if not r then return no_run(id) end

local added = add_jobs(r, number())
if has_note then log(r, '', note, 0, '') end
if added == 0 and not has_note then return {0} end
r.dirty = true
commit()
announce()
return remember(ticket, {added})
