package jobs

import "time"

// State says whether a run's jobs are handed out.
type State string

// The states of a run.
const (
	Active    State = "active"
	Paused    State = "paused"
	Cancelled State = "cancelled"
)

// A Run is a set of jobs with one log.
type Run struct {
	ID       string // unique for all time; letters, digits and "-"
	Name     string // what the run does: the same work submitted again has the same name
	Spec     []byte // what a worker must know to do its jobs
	State    State
	Priority int
	Interval time.Duration // the least time from one of this run's turns at a host to the host's next turn
	HostJobs int           // the most of this run's jobs leased at once for a host; 0 for no limit
	Created  time.Time     // set by the queue
}

// An Entry of a run's log is a finished job's outcome, a job's death, or a note.
type Entry struct {
	Key    string // the job's; "" for a note
	Data   []byte // the outcome, the note, or a dead job's Data
	Dead   bool
	Reason string // why the job is dead
}

// Counts says where a run stands.
type Counts struct {
	Waiting int // those in back-off too
	Leased  int
	Done    int
	Dead    int
	Logged  int64 // the length of the log
}

// HostCounts says where a run stands with one host.
type HostCounts struct {
	Host     string
	Waiting  int // those in back-off too
	Leased   int
	Paused   time.Duration // the rest of a pause
	Interval time.Duration // that of a SlowHost which is in force
}

// A Seat is one of a limited number of places in a run, such as its one
// coordinator or its log-in sessions.
type Seat struct {
	Run    string
	Kind   string
	Limit  int    // how many seats of this kind there are
	Worker string // whose Recover ends the seat; "" for nobody's
	Holder string // unique in the run and kind
}
