package catalogue

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/dredgehq/dredge/internal/warc"
	"github.com/dredgehq/dredge/storage"
)

var (
	//go:embed wacz.sql
	waczSchema string
	//go:embed wacz_pages.sql
	waczPages string
)

const pagesHeader = `{"format":"json-pages-1.0","id":"pages","title":"All Pages"}` + "\n"

// A resource is a file in the zip, as datapackage.json lists it.
type resource struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	Hash  string `json:"hash"`
	Bytes int64  `json:"bytes"`
}

type dataPackage struct {
	Profile   string     `json:"profile"`
	Version   string     `json:"wacz_version"`
	Title     string     `json:"title"`
	Software  string     `json:"software"`
	Created   time.Time  `json:"created"`
	Resources []resource `json:"resources"`
}

// A wacz writes WACZ 1.1.1. It lists the WARCs after it has read the records,
// so that a run which goes on meanwhile adds no page whose WARC is absent.
type wacz struct {
	ctx         context.Context
	store       *storage.Store
	collections []string
	damaged     *DamageError
	zip         *zip.Writer
	manifest    dataPackage
	db          *sql.DB
	scratch     *sql.Tx
}

func newWACZ(ctx context.Context, store *storage.Store, collection string, out io.Writer, damaged *DamageError) (z *wacz, err error) {
	z = &wacz{ctx: ctx, store: store, collections: []string{collection}, damaged: damaged, zip: zip.NewWriter(out)}
	if collection == "" {
		if z.collections, err = store.Collections(ctx); err != nil {
			return nil, err
		}
	}
	if err := z.checkHasWARC(collection); err != nil {
		return nil, err
	}
	z.manifest = dataPackage{
		Profile: "data-package", Version: "1.1.1", Title: strings.Join(z.collections, ", "),
		Software: "dredge", Created: time.Now().UTC().Truncate(time.Second),
	}
	// With no name, SQLite makes a temporary database that lasts as long as its connection.
	if z.db, err = sql.Open("sqlite", ""); err != nil {
		return nil, err
	}
	if z.scratch, err = z.db.BeginTx(ctx, nil); err == nil {
		_, err = z.scratch.ExecContext(ctx, waczSchema)
	}
	if err != nil {
		z.close()
		return nil, fmt.Errorf("make room for the WACZ's index: %w", err)
	}
	return z, nil
}

func (z *wacz) checkHasWARC(collection string) error {
	for _, name := range z.collections {
		for _, err := range z.store.WARCs(z.ctx, name) {
			return err
		}
	}
	return fmt.Errorf("%s holds no WARC, and a WACZ is made of WARCs; add warc to the recipe's `capture` list or to --as, and run again", z.store.Locate(collection))
}

func (z *wacz) close() {
	if z.scratch != nil {
		_ = z.scratch.Rollback()
	}
	_ = z.db.Close()
}

func (z *wacz) add(newest storage.Record) error {
	outcome, whole := errLeftOut, true
	for n := 1; n <= newest.Version; n++ {
		record, err := newest, error(nil)
		if n < newest.Version {
			record, err = z.store.Version(z.ctx, newest.Collection, newest.ID, n)
		}
		switch {
		case err != nil && isOutage(z.ctx, err):
			return err
		case err != nil && whole:
			whole = false
			z.damaged.note(&z.damaged.Count, err)
		case record.Provenance.WARC != nil:
			if outcome = z.addPage(record); outcome != nil {
				return outcome
			}
		}
	}
	return outcome
}

func (z *wacz) addPage(record storage.Record) error {
	var fields struct{ Title string }
	if json.Unmarshal(record.Fields, &fields) != nil || fields.Title == "" {
		fields.Title = record.ID
	}
	// No request holds a fragment, yet it may choose what a page shows.
	var route string
	if at := strings.IndexByte(record.URL, '#'); at >= 0 {
		route = record.URL[at:]
	}
	ref := record.Provenance.WARC
	_, err := z.scratch.ExecContext(z.ctx, "INSERT INTO page VALUES (?, ?, ?, ?, ?)", path.Base(ref.Key), ref.Offset, route, ref.Key, fields.Title)
	return err
}

func (z *wacz) finish() error {
	for _, collection := range z.collections {
		for key, err := range z.store.WARCs(z.ctx, collection) {
			if err == nil {
				err = z.addWARC(key)
			}
			if err != nil {
				return err
			}
		}
	}
	err := z.eachRow("SELECT DISTINCT key FROM page WHERE warc NOT IN warc", func(key string) error {
		z.damaged.note(&z.damaged.WARCs, fmt.Errorf("%s is missing", z.store.Locate(key)))
		return nil
	})
	if err != nil {
		return err
	}
	if err := z.addRows("indexes/index.cdx", "", "SELECT line FROM entry ORDER BY line"); err != nil {
		return err
	}
	if err := z.addRows("pages/pages.jsonl", pagesHeader, waczPages); err != nil {
		return err
	}
	manifest, err := z.addJSON("datapackage.json", z.manifest)
	if err != nil {
		return err
	}
	if _, err := z.addJSON("datapackage-digest.json", map[string]string{"path": manifest.Path, "hash": manifest.Hash}); err != nil {
		return err
	}
	return z.zip.Close()
}

// addWARC copies and indexes a WARC in one reading. Of a damaged one, all bytes
// are copied and the records before the damage are indexed.
func (z *wacz) addWARC(key string) error {
	name := path.Base(key)
	result, err := z.scratch.ExecContext(z.ctx, "INSERT OR IGNORE INTO warc VALUES (?)", name)
	if err != nil {
		return err
	}
	// A name holds its content's digest, so a repeated one is a copy.
	if added, err := result.RowsAffected(); err != nil || added == 0 {
		return err
	}
	file, err := z.store.OpenFile(z.ctx, key)
	if err != nil {
		return err
	}
	defer file.Close()
	// Replay tools read records by byte range, so the zip must not compress them.
	member, err := z.create("archive/"+name, zip.Store)
	if err != nil {
		return err
	}
	copying := &stickyReader{from: io.TeeReader(file, member)}
	var damage error
	for entry, err := range warc.Index(copying, name) {
		if damage = err; damage != nil {
			break
		}
		_, err := z.scratch.ExecContext(z.ctx, "INSERT INTO entry VALUES (?, ?, ?, ?, ?)", name, entry.Offset, entry.URL, entry.Date.Format(time.RFC3339), entry.CDXJ())
		if err != nil {
			return err
		}
	}
	if _, err := io.Copy(io.Discard, copying); err != nil {
		return fmt.Errorf("copy %s: %w", z.store.Locate(key), err)
	}
	copied := member.resource()
	z.manifest.Resources = append(z.manifest.Resources, copied)
	named := strings.TrimSuffix(name[strings.LastIndexByte(name, '-')+1:], ".warc.gz")
	if damage == nil && !strings.HasPrefix(copied.Hash, "sha256:"+named) {
		damage = errors.New("its content does not match the digest in its name")
	}
	if damage != nil {
		z.damaged.note(&z.damaged.WARCs, fmt.Errorf("%s: %w", z.store.Locate(key), damage))
	}
	return nil
}

func (z *wacz) eachRow(query string, use func(string) error) error {
	rows, err := z.scratch.QueryContext(z.ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var value string
		if err = rows.Scan(&value); err == nil {
			err = use(value)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

func (z *wacz) addRows(name, header, query string) error {
	member, err := z.create(name, zip.Deflate)
	if err != nil {
		return err
	}
	write := func(line string) error {
		_, err := io.WriteString(member, line)
		return err
	}
	if err = write(header); err == nil {
		err = z.eachRow(query, write)
	}
	z.manifest.Resources = append(z.manifest.Resources, member.resource())
	return err
}

func (z *wacz) addJSON(name string, value any) (resource, error) {
	member, err := z.create(name, zip.Deflate)
	if err != nil {
		return resource{}, err
	}
	encoder := json.NewEncoder(member)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(value)
	return member.resource(), err
}

func (z *wacz) create(name string, method uint16) (*zipMember, error) {
	w, err := z.zip.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: z.manifest.Created})
	return &zipMember{to: w, path: name, hash: sha256.New()}, err
}

// A zipMember measures what is written to it.
type zipMember struct {
	to   io.Writer
	path string
	hash hash.Hash
	size int64
}

func (m *zipMember) Write(p []byte) (int, error) {
	m.hash.Write(p)
	m.size += int64(len(p))
	return m.to.Write(p)
}

func (m *zipMember) resource() resource {
	return resource{Name: strings.ToLower(path.Base(m.path)), Path: m.path, Hash: fmt.Sprintf("sha256:%x", m.hash.Sum(nil)), Bytes: m.size}
}

// A stickyReader repeats its first error, which tells a failed transfer from damaged content.
type stickyReader struct {
	from io.Reader
	err  error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.from.Read(p)
	}
	return n, s.err
}
