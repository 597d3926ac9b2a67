// Package catalogue turns a store's records into what people and other systems use.
package catalogue

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dredgehq/dredge/storage"
)

// maxNamed bounds the list of records in a DamageError.
const maxNamed = 20

// ExportOptions says what to export and how.
type ExportOptions struct {
	Format     string // jsonl, csv or wacz
	Collection string // empty for all
	// Rights, if set, keeps only the records under these licences: canonical URIs, or "open".
	Rights []string
}

func (o ExportOptions) wants(r storage.Record) bool {
	if o.Rights == nil {
		return true
	}
	stated := rightsOf(r)
	return stated.Within(o.Rights)
}

// DamageError means that an export is whole but for records or WARCs that cannot be read.
type DamageError struct {
	Count int     // records
	WARCs int     // that are damaged or missing
	First []error // each names its record or WARC
}

// note counts err in one of e's counters.
func (e *DamageError) note(counter *int, err error) {
	if *counter++; len(e.First) < maxNamed {
		e.First = append(e.First, err)
	}
}

func (e *DamageError) Error() string {
	var lacking []string
	for _, part := range []struct {
		count int
		noun  string
	}{{e.Count, "record"}, {e.WARCs, "WARC"}} {
		if part.count == 1 {
			lacking = append(lacking, "1 "+part.noun)
		} else if part.count > 1 {
			lacking = append(lacking, fmt.Sprintf("%d %ss", part.count, part.noun))
		}
	}
	return fmt.Sprintf("the export lacks %s that cannot be read; `dredge verify` lists all damage:\n%v", strings.Join(lacking, " and "), errors.Join(e.First...))
}

// errLeftOut is how an exporter says that its format has no place for a record.
var errLeftOut = errors.New("the record is left out")

func isOutage(ctx context.Context, err error) bool {
	return errors.Is(err, storage.ErrUnavailable) || ctx.Err() != nil
}

// An exporter writes one format.
type exporter interface {
	add(storage.Record) error
	finish() error
}

// Export writes the newest version of every record, gone ones too, and returns
// how many it wrote. Damaged records give a *DamageError once the rest is written.
// A WACZ holds every version that has a WARC, and only their records count.
func Export(ctx context.Context, store *storage.Store, w io.Writer, options ExportOptions) (count int, err error) {
	if err := checkHolds(ctx, store, options.Collection); err != nil {
		return 0, err
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	var out exporter
	var damaged DamageError
	switch options.Format {
	case "jsonl":
		out = newJSONLines(buffered)
	case "csv":
		sheet, err := newSheet(ctx, buffered)
		if err != nil {
			return 0, fmt.Errorf("export: %w", err)
		}
		defer sheet.close()
		out = sheet
	case "wacz":
		archive, err := newWACZ(ctx, store, options.Collection, buffered, &damaged)
		if err != nil {
			return 0, err
		}
		defer archive.close()
		out = archive
	default:
		return 0, fmt.Errorf("there is no export format %q; use jsonl, csv or wacz", options.Format)
	}

	for record, err := range store.Records(ctx, options.Collection) {
		switch {
		case err == nil && !options.wants(record):
		case err == nil:
			if err := out.add(record); err == nil {
				count++
			} else if !errors.Is(err, errLeftOut) {
				return count, fmt.Errorf("export record %q: %w", record.ID, err)
			}
		case isOutage(ctx, err):
			return count, fmt.Errorf("the export is unfinished: %w", err)
		default:
			damaged.note(&damaged.Count, err)
		}
	}
	if err = out.finish(); err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		return count, fmt.Errorf("write the export: %w", err)
	}
	if len(damaged.First) > 0 {
		return count, &damaged
	}
	return count, nil
}

// checkHolds keeps a mistyped name from giving an empty export.
func checkHolds(ctx context.Context, store *storage.Store, collection string) error {
	if collection == "" {
		return nil
	}
	names, err := store.Collections(ctx)
	if err != nil || slices.Contains(names, collection) {
		return err
	}
	held := "none"
	if len(names) > 0 {
		held = strings.Join(names, ", ")
	}
	return fmt.Errorf("%s has no collection %q; it has %s", store.Locate(""), collection, held)
}

type jsonLines struct{ encoder *json.Encoder }

func newJSONLines(w io.Writer) jsonLines {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return jsonLines{encoder}
}

func (j jsonLines) add(r storage.Record) error {
	return j.encoder.Encode(struct {
		storage.Record
		Credit string `json:"credit,omitempty"`
	}{r, creditLine(r)})
}

func (j jsonLines) finish() error { return nil }
