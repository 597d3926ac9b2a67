-- run
-- UNLINK frees memory in the background. A Redis that is out of memory runs a
-- script whose first write is a removal, so forgetting can end that outage.
local r = load_run(text())
if not r then return {} end
call('HDEL', RUNS, r.id)
call('HDEL', ROOT .. 'names', call('HGET', r.keys .. 'about', 'name') or '')
for _, part in ipairs({'about', 'jobs', 'data', 'ready', 'lanes', 'busy', 'leases', 'delayed', 'resting', 'lapsed', 'dead', 'log',
  'seats', 'seats:ends', 'seats:workers', 'seats:taken'}) do
  call('UNLINK', r.keys .. part)
end
if call('EXISTS', RUNS) == 0 then call('DEL', KEYS[1], ROOT .. 'clock') end
announce()
return {}
