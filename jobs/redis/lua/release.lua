-- run, key, token, delay
return end_lease('=', function(r, j) requeue(r, j, number()) end)
