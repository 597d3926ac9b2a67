// Package backend holds what the queue's back ends must do alike.
package backend

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/dredgehq/dredge/jobs"
)

// MaxBytes bounds a job, an outcome, a note and a spec.
const MaxBytes = 64 << 20

// Outlived is the reason given for a job whose last lease ran out.
const Outlived = "its worker stopped or hung on the last attempt"

// ErrClosed is not an outage, because waiting does not end it.
var ErrClosed = errors.New("the queue is closed")

var runID = regexp.MustCompile(`^[A-Za-z0-9-]{1,200}$`)

// NewRun checks a run that is to be opened, and fills in its defaults.
func NewRun(r jobs.Run) (jobs.Run, error) {
	if r.ID == "" {
		r.ID = Token()
	}
	if r.State == "" {
		r.State = jobs.Active
	}
	if !runID.MatchString(r.ID) {
		return r, fmt.Errorf(`run ID %q: use up to 200 letters, digits and "-"`, r.ID)
	}
	if r.Name == "" {
		return r, fmt.Errorf("run %s has no name", r.ID)
	}
	return r, errors.Join(CheckState(r.State), CheckSettings(r))
}

// CheckSettings checks the fields that Update replaces.
func CheckSettings(r jobs.Run) error {
	if r.Interval < 0 || r.HostJobs < 0 {
		return fmt.Errorf("run %s: neither Interval nor HostJobs can be negative", r.ID)
	}
	if int(int32(r.Priority)) != r.Priority || int(int32(r.HostJobs)) != r.HostJobs {
		return fmt.Errorf("run %s: Priority and HostJobs must fit in 32 bits", r.ID)
	}
	return checkSize("the run's spec", len(r.Spec))
}

// CheckState refuses a state that does not exist.
func CheckState(s jobs.State) error {
	if s != jobs.Active && s != jobs.Paused && s != jobs.Cancelled {
		return fmt.Errorf("a run cannot be %q", s)
	}
	return nil
}

// CheckJobs checks jobs, and the note or outcome that is logged with them.
func CheckJobs(entry []byte, list []jobs.Job) error {
	for i, j := range list {
		if j.Key == "" {
			return fmt.Errorf("job %d of %d has no key", i+1, len(list))
		}
		if j.Priority < 0 || j.Priority > 999 {
			return fmt.Errorf("job %.200q: priority %d is not within 0 to 999", j.Key, j.Priority)
		}
		if err := checkSize("it", len(j.Key)+len(j.Host)+len(j.Data)); err != nil {
			return fmt.Errorf("job %.200q: %w", j.Key, err)
		}
	}
	return checkSize("the log entry", len(entry))
}

// CheckClaim refuses a claim for leases that would be over at once.
func CheckClaim(c jobs.Claim) error {
	if c.TTL <= 0 {
		return fmt.Errorf("a claim's TTL must be positive, not %s", c.TTL)
	}
	return nil
}

// CheckNotice refuses a notice that is too large.
func CheckNotice(name string, data []byte) error {
	return checkSize("the notice", len(name)+len(data))
}

func checkSize(what string, n int) error {
	if n > MaxBytes {
		return fmt.Errorf("%s has %d bytes, and the queue takes at most %d", what, n, MaxBytes)
	}
	return nil
}

// NoRun is the error for a run that the queue does not hold.
func NoRun(id string) error { return fmt.Errorf("run %s: %w", id, jobs.ErrNoRun) }

// TakenID is the error for a new run whose ID another has.
func TakenID(id string) error { return fmt.Errorf("run ID %s belongs to a run of another name", id) }

// Token returns 65 random bits as text.
func Token() string { return rand.Text()[:13] }

// Micros rounds d up to the unit in which times are stored. The upper bound
// keeps a time exact in a Lua number.
func Micros(d time.Duration) int64 {
	const century = 100 * 365 * 24 * time.Hour
	return (min(max(d, 0), century) + time.Microsecond - 1).Microseconds()
}

// Duration is the inverse of Micros.
func Duration(micros int64) time.Duration {
	return time.Duration(min(micros, Micros(1<<63-1))) * time.Microsecond
}
