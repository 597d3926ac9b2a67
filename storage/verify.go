package storage

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// A Problem is a file that is damaged or missing.
type Problem struct {
	Key        string `json:"key"`
	Collection string `json:"collection"`
	ID         string `json:"id,omitempty"` // of the record, where that can be read
	Reason     string `json:"reason"`
}

func (p Problem) String() string { return p.Key + ": " + p.Reason }

// Verified counts what Verify read and found.
type Verified struct {
	Records  int   `json:"records"`
	Versions int   `json:"versions"`
	Files    int   `json:"files"` // WARCs too
	Bytes    int64 `json:"bytes"`
	Repaired int   `json:"repaired"` // copies in record.json
	Problems int   `json:"problems"`
}

// An audit is the outcome for one record or one WARC.
type audit struct {
	Verified
	collection, id string
	problems       []Problem
	warcs          []string // the keys that the record points to
}

// fail notes a problem, unless err is an outage, which it returns.
func (a *audit) fail(ctx context.Context, key string, err error) error {
	if isOutage(ctx, err) {
		return err
	}
	reason := "it cannot be read: " + err.Error()
	if d, ok := errors.AsType[*damage](err); ok {
		reason = d.reason
	} else if isMissing(err) {
		reason = "it is missing"
	}
	a.problems = append(a.problems, Problem{Key: key, Collection: a.collection, Reason: reason})
	return nil
}

// Verify reads every version, file and WARC, and reports those that are damaged
// or missing, one call at a time. It rewrites a record.json that is stale, torn
// or missing. An error means that it could not finish.
func (s *Store) Verify(ctx context.Context, report func(Problem)) (Verified, error) {
	var total Verified
	add := func(a *audit) {
		total.Records += a.Records
		total.Versions += a.Versions
		total.Files += a.Files
		total.Bytes += a.Bytes
		total.Repaired += a.Repaired
		total.Problems += len(a.problems)
		for _, p := range a.problems {
			if p.ID = a.id; report != nil {
				report(p)
			}
		}
	}
	collections, err := s.Collections(ctx)
	if err != nil {
		return total, err
	}
	for _, collection := range collections {
		if err := s.verifyCollection(ctx, collection, add); err != nil {
			return total, fmt.Errorf("verify collection %s: %w", collection, err)
		}
	}
	return total, nil
}

func (s *Store) verifyCollection(ctx context.Context, collection string, add func(*audit)) error {
	warcs := map[string]bool{}
	keys := func(yield func(string, error) bool) {
		for entry, err := range s.objects.List(ctx, collection+"/warc") {
			key := collection + "/warc/" + entry.Name
			if err == nil && !warcName.MatchString(entry.Name) {
				continue
			}
			if warcs[key] = true; !yield(key, err) {
				return
			}
		}
	}
	for a, err := range mapAhead(ctx, keys, s.auditWARC) {
		if err != nil {
			return err
		}
		add(a)
	}
	for a, err := range mapAhead(ctx, s.recordFolders(ctx, collection), s.auditRecord) {
		if err != nil {
			return err
		}
		for _, key := range a.warcs {
			if warcs[key] {
				continue
			}
			// A run may have stored it since the listing.
			warcs[key] = true
			if _, err := s.objects.Stat(ctx, key); err != nil {
				if err := a.fail(ctx, key, err); err != nil {
					return err
				}
			}
		}
		add(a)
	}
	return nil
}

var warcName = regexp.MustCompile(`^[^.].*-([0-9a-f]{12})\.warc\.gz$`)

func newAudit(key string) *audit {
	collection, _, _ := strings.Cut(key, "/")
	return &audit{collection: collection}
}

func (s *Store) auditWARC(ctx context.Context, key string) (*audit, error) {
	a := newAudit(key)
	return a, s.auditFile(ctx, a, key, warcName.FindStringSubmatch(key)[1])
}

// auditFile holds a file against its digest, or the start of it.
func (s *Store) auditFile(ctx context.Context, a *audit, key, want string) error {
	digest, size, err := s.measure(ctx, key)
	a.Files++
	a.Bytes += size
	if err == nil && !strings.HasPrefix(digest, want) {
		err = &damage{key, fmt.Sprintf("its content has changed: its %d bytes have the SHA-256 %s, not %s", size, digest, want)}
	}
	if err != nil {
		return a.fail(ctx, key, err)
	}
	return nil
}

func (s *Store) auditRecord(ctx context.Context, key string) (*audit, error) {
	a := newAudit(key)
	f, err := s.list(ctx, key)
	if err != nil {
		return a, a.fail(ctx, key, err)
	}
	if f.highest == 0 && !f.names[copyName] {
		return a, nil // files whose writer died before the first version
	}
	a.Records = 1
	copied, err := s.readRecordFile(ctx, key, copyName)
	if isOutage(ctx, err) {
		return a, err
	}
	last := max(f.highest, 1)
	if copied != nil {
		// The copy is the only witness to a newest version that has been deleted.
		last = max(last, copied.Version)
	}

	var newest *version
	checked := map[[2]string]bool{}
	for n := 1; n <= last; n++ {
		a.Versions++
		v, err := s.readVersion(ctx, key, n)
		if newest = v; err != nil {
			if err := a.fail(ctx, key+"/"+versionName(n), err); err != nil {
				return a, err
			}
			if copied == nil || copied.Version != n {
				continue
			}
			v = copied
		}
		a.id = v.ID
		if v.Provenance.WARC != nil {
			a.warcs = append(a.warcs, v.Provenance.WARC.Key)
		}
		for _, file := range v.Files {
			if claim := [2]string{file.Key, file.SHA256}; !checked[claim] {
				checked[claim] = true
				if err := s.auditFile(ctx, a, file.Key, file.SHA256); err != nil {
					return a, err
				}
			}
		}
	}
	// A store that cannot be written to, such as a backup, is no worse for a stale copy.
	if newest != nil && !isCopyOf(copied, newest) && s.putCopy(ctx, key, newest) == nil {
		a.Repaired = 1
	}
	return a, nil
}

func isCopyOf(copied, v *version) bool {
	if copied == nil {
		return false
	}
	c := *copied
	c.LastSeen, c.LastRun = v.LastSeen, v.LastRun
	if len(c.Kept)+len(v.Kept) > 0 || c.LastRun != copied.LastRun {
		c.Kept, c.Warnings = v.Kept, v.Warnings // a later sighting may have set or cleared them
	}
	return reflect.DeepEqual(&c, v)
}
