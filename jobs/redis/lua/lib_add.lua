-- add_jobs queues the new ones among the next n jobs in the arguments, and counts them.
local function add_jobs(r, n)
  local before = r.added
  for _ = 1, n do
    local key, host, priority, data = text(), text(), number(), text()
    if not job_record(r, key) then
      if data ~= '' then call('HSET', r.keys .. 'data', key, data) end
      requeue(r, {key = key, host = host, priority = priority, order = r.added, ended = '', used = 0, orphaned = 0,
        token = '', worker = '', reason = '', recovered = 0}, 0)
      r.added = r.added + 1
    end
  end
  return r.added - before
end
