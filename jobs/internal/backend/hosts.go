package backend

import (
	"cmp"
	"slices"

	"github.com/dredgehq/dredge/jobs"
)

// HostSample is the number of hosts among which Hosts is sure to find the busiest.
const HostSample = 1000

// Busiest sorts hosts as Hosts promises, and keeps the first limit.
func Busiest(hosts []jobs.HostCounts, limit int) []jobs.HostCounts {
	if limit <= 0 {
		return nil
	}
	slices.SortFunc(hosts, func(a, b jobs.HostCounts) int {
		return cmp.Or(cmp.Compare(b.Leased, a.Leased), cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(a.Host, b.Host))
	})
	hosts = slices.Compact(hosts)
	return hosts[:min(limit, len(hosts))]
}
