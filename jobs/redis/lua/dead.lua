-- run, limit -> dead jobs
local id, limit = text(), text()
local r = load_run(id)
if not r then return no_run(id) end
local list = call('ZRANGEBYSCORE', r.keys .. 'dead', '-inf', '+inf', 'LIMIT', '0', limit)
for i, key in ipairs(list) do
  local j = load_job(r, key)
  list[i] = {key, j.host, j.priority, job_data(r, j), j.reason, j.used}
end
return list
