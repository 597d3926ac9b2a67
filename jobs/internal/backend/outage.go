package backend

import "time"

// A back end cannot tell its own outage from a time in which nobody called, and
// need not: the lease of a worker that died still runs out, only later.
const (
	// Silence is the longest time between two calls that is no outage.
	Silence = 5 * time.Second
	// Pulse is how often the time of the last call is stored. So much of a
	// silence still counts, so that leases run out for a rare caller too.
	Pulse = time.Second
)
