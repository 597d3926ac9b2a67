-- (run, key, token, outcome, number of jobs, jobs...)... -> for each lease, whether it was held
local results, changed = {}, false
while more() do
  local held, r, j = end_lease('+')
  local outcome, n = text(), number()
  results[#results + 1] = held
  if j then
    local c = changes(r)
    -- Enough to refuse the key again and to know this call again.
    c.jobs[j.key], c.spent[#c.spent + 1] = pack(DONE, j.ended), j.key
    r.done, changed = r.done + 1, true
    log(r, j.key, outcome, 0, '')
    add_jobs(r, n)
  else
    cursor = cursor + 4 * n
  end
end
commit()
if changed then announce() end
return results
