-- run, key, token, outcome, jobs...
return end_lease('+', function(r, j)
  -- Enough to refuse the key again and to know this call again.
  call('HSET', r.keys .. 'jobs', j.key, pack(DONE, j.ended))
  call('HDEL', r.keys .. 'data', j.key)
  r.done = r.done + 1
  log(r, j.key, text(), 0, '')
  add_jobs(r)
end)
