local function describe(r)
  local about = call('HMGET', r.keys .. 'about', 'name', 'spec', 'created')
  return {r.id, about[1], about[2], r.state, r.priority, r.interval, r.host_jobs, tonumber(about[3])}
end

local function read_settings(r)
  call('HSET', r.keys .. 'about', 'spec', text())
  r.priority = number()
  r.interval = number()
  r.host_jobs = number()
end
