-- A seat is named by its kind and holder, and indexed by its end and by its worker.

local function tagged(first, second) return #first .. ':' .. first .. second end

local function unseat(r, seat)
  local record = call('HGET', r.keys .. 'seats', seat)
  if not record then return false end
  local kind, worker = unpack_values(record)
  call('HDEL', r.keys .. 'seats', seat)
  call('ZREM', r.keys .. 'seats:ends', seat)
  call('ZREM', r.keys .. 'seats:workers', tagged(worker, seat))
  if call('HINCRBY', r.keys .. 'seats:taken', kind, '-1') == 0 then call('HDEL', r.keys .. 'seats:taken', kind) end
  return true
end
