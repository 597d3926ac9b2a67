// Package disk holds the file operations that differ between systems.
package disk

import (
	"errors"
	"slices"
)

// IsOutage reports whether err comes from the state of the disk or the machine
// and not from the file that was asked for.
func IsOutage(err error) bool {
	return slices.ContainsFunc(outages, func(outage error) bool { return errors.Is(err, outage) })
}
