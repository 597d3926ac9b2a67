-- end_lease detaches and returns the job of the lease in the arguments. The job
-- remembers how the lease ended, which tells a repeated call from a lost lease.
-- The first result is 1 unless the lease was lost.
local function end_lease(how)
  local r = load_run(text())
  local j = load_job(r, text())
  local token = text()
  local ended = how .. token
  if j and j.ended == ended then return 1 end
  if not holds(j, token) then return 0 end
  detach(r, j)
  j.token, j.worker, j.ended = '', '', ended
  return 1, r, j
end
