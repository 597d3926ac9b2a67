package harvest

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	// The formats whose width and height go into a record.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/dredgehq/dredge/internal/fetch"
	"github.com/dredgehq/dredge/internal/weburl"
	"github.com/dredgehq/dredge/jobs"
	"github.com/dredgehq/dredge/storage"
)

const (
	roleImage    = "image"
	roleFile     = "file"
	roleOriginal = "original"

	maxFilesPerRecord = 2000
)

// downloads fetches a record's pictures and files. One that cannot be had is a
// failure of the run and a warning in the record, which is stored without it.
func (j *job) downloads(ctx context.Context, v *view, r reading, d *draft, attempt int) error {
	wanted := r.images
	for _, link := range r.files {
		wanted = append(slices.Clip(wanted), []string{link})
	}
	if len(wanted) > maxFilesPerRecord {
		j.missFile(d, d.Record.URL, fmt.Errorf("it has %d pictures and files, and only the first %d are fetched", len(wanted), maxFilesPerRecord))
		wanted = wanted[:maxFilesPerRecord]
	}
	last := attempt >= jobs.MaxAttempts || attempt >= detailTries && j.task.Kind == taskList
	for i, candidates := range wanted {
		role := roleImage
		if i >= len(r.images) {
			role = roleFile
		}
		var first error
		for n, address := range candidates {
			err := j.download(ctx, d, role, address, v.URL)
			if err == nil {
				// A link to a page about the picture was never the picture.
				if n > 0 && !errors.Is(first, errNotPicture) {
					d.warn("the largest picture, %s, could not be had (%v); a smaller one is kept", j.shownURL(candidates[0]), first)
				}
				first = nil
				break
			}
			if ctx.Err() != nil || beyondPage(err) || errors.Is(err, errExpired) || !last && !lasts(err, attempt) {
				return fmt.Errorf("fetch %s: %w", j.shownURL(address), err)
			}
			if first == nil {
				first = err
			}
		}
		if first != nil {
			j.missFile(d, j.shownURL(candidates[0]), first)
		}
	}
	return nil
}

func (j *job) missFile(d *draft, url string, err error) {
	d.warn("%s is missing: %v", url, err)
	j.fail("file "+digest(d.Record.ID, url), url, fmt.Errorf("a file of record %s is missing: %w", d.Record.ID, err))
}

// shownURL is a file's address as it is stored and shown.
func (j *job) shownURL(address string) string {
	if strings.HasPrefix(address, "data:") {
		kind, _, _ := strings.Cut(address, ",")
		return kind + ",…"
	}
	return j.run.redact(weburl.WithoutSession(address))
}

var errNotPicture = &fetch.LastingError{Err: errors.New("the site sent a web page in its place")}

func (j *job) download(ctx context.Context, d *draft, role, address, referer string) error {
	if strings.HasPrefix(address, "data:") {
		return j.inlinePicture(d, address)
	}
	resp, err := j.fetch(ctx, fetch.Request{URL: address, Referer: referer, Picture: true})
	if err != nil {
		return err
	}
	if err := resp.Err(); err != nil {
		return j.refusal(resp, err)
	}
	defer resp.Close()
	head, err := resp.Head()
	if err != nil {
		return err
	}
	kind, sniffed := resp.Type(), http.DetectContentType(head)
	switch {
	case strings.HasPrefix(sniffed, "image/"):
		kind = sniffed
	case len(head) == 0:
		return errors.New("the site sent an empty file")
	case resp.IsPage() || strings.HasPrefix(sniffed, "text/html") && role == roleImage && !bytes.Contains(head, []byte("<svg")):
		if j.run.recipe.Session.Expired != nil && j.expiredPage(resp) {
			return errExpired
		}
		if role == roleImage || !strings.Contains(strings.ToLower(address), ".htm") {
			return errNotPicture
		}
	case role == roleImage && strings.HasPrefix(sniffed, "text/") && kind != "image/svg+xml":
		return &fetch.LastingError{Err: fmt.Errorf("the site sent text (%s), not a picture", kind)}
	}
	return j.keepFile(d, storage.File{Role: role, Type: kind, URL: j.shownURL(address)}, resp)
}

// keepFile streams a response into a draft.
func (j *job) keepFile(d *draft, file storage.File, resp *fetch.Response) error {
	blob, err := j.worker.Store.Stage(resp)
	if err != nil {
		return err
	}
	file.ETag, file.LastModified = resp.Header.Get("ETag"), resp.Header.Get("Last-Modified")
	if file.Role != roleImage {
		file.Name = resp.Name()
	}
	d.attachOnce(file, blob)
	return nil
}

// attachOnce attaches a file, with its size if it is a picture, unless the record has the same under another address.
func (d *draft) attachOnce(file storage.File, blob *storage.Blob) {
	for i, other := range d.Blobs {
		if other != nil && other.SHA256() == blob.SHA256() && d.Record.Files[i].Role == file.Role {
			_ = blob.Close()
			return
		}
	}
	if strings.HasPrefix(file.Type, "image/") && file.Width == 0 {
		if config, _, err := image.DecodeConfig(io.LimitReader(blob.Reader(), 4<<20)); err == nil {
			file.Width, file.Height = config.Width, config.Height
		}
	}
	d.attach(file, blob)
}

func (j *job) inlinePicture(d *draft, address string) error {
	kind, data, _ := strings.Cut(strings.TrimPrefix(address, "data:"), ",")
	text, err := url.PathUnescape(data)
	if err != nil {
		text = data
	}
	content := []byte(text)
	if strings.HasSuffix(kind, ";base64") {
		if content, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "=")); err != nil {
			return &fetch.LastingError{Err: fmt.Errorf("the picture inside the page is damaged: %w", err)}
		}
	}
	blob, err := j.worker.Store.Stage(bytes.NewReader(content))
	if err == nil {
		kind, _, _ = strings.Cut(kind, ";")
		d.attachOnce(storage.File{Role: roleImage, Type: kind, URL: j.shownURL(address)}, blob)
	}
	return err
}

func isFileFailure(f Failure) bool { return strings.HasPrefix(f.Key, "file ") }
