-- Tickets. A client numbers its calls, and has one at a time in each of its slots.

local function read_ticket() return {key = ROOT .. 'replies:' .. text(), slot = text(), serial = number()} end

-- recall returns what the ticket's first execution remembered. A straggler
-- whose slot has moved on gets an empty reply, which nobody reads.
local function recall(ticket)
  local record = call('HGET', ticket.key, ticket.slot)
  if not record then return nil end
  local serial, reply = unpack_values(record)
  if serial == ticket.serial then return reply end
  if serial > ticket.serial then return {}, true end
end

local function remember(ticket, reply)
  call('HSET', ticket.key, ticket.slot, pack(ticket.serial, reply))
  call('PEXPIRE', ticket.key, REPLY_MEMORY_MS)
  return reply
end
