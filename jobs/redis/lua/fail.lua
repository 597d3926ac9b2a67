-- run, key, token, reason, final, the back-off after each attempt...
return end_lease('-', function(r, j)
  local reason, final = text(), number() == 1
  j.used, j.orphaned = j.used + 1, 0
  if final or j.used >= MAX_ATTEMPTS then
    bury(r, j, reason)
  else
    requeue(r, j, tonumber(ARGV[cursor + j.used]))
  end
end)
