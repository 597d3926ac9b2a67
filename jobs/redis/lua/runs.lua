-- -> runs, oldest first
local list = all_runs()
table.sort(list, function(a, b) return a.order < b.order end)
for i, r in ipairs(list) do list[i] = describe(r) end
return list
