package harvest

import (
	"fmt"
	"time"

	"github.com/dredgehq/dredge/internal/weburl"
)

const (
	// So many pages refused in a row mean that a site has shut dredge out.
	maxRefusals  = 10
	refusalPause = 5 * time.Minute
)

// refusals watches a run's log for a site that turns dredge away.
type refusals struct {
	inRow map[string]bool
	last  Failure
	host  string // set once there are too many
}

func (r *refusals) add(o outcome) {
	if r.host != "" {
		return
	}
	if len(o.Records) > 0 {
		clear(r.inRow)
	}
	for _, f := range o.Failures {
		if !f.Refused || isFileFailure(f) {
			continue
		}
		if r.inRow == nil {
			r.inRow = map[string]bool{}
		}
		if r.inRow[f.Key], r.last = true, f; len(r.inRow) >= maxRefusals {
			r.host = weburl.Host(f.URL)
		}
	}
}

func (r *refusals) reason() string {
	return fmt.Sprintf("%s has blocked dredge, refusing %d pages in a row (%s); ask the site for access, or try later with a lower --rate", r.host, maxRefusals, r.last.Reason)
}
