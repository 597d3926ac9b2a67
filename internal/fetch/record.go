package fetch

import (
	"errors"
	"io"
	"net/http"
)

// A Recorder is told of each exchange of a visit, once the response's head has come.
type Recorder func(req *http.Request, reqBody []byte, resp *http.Response) Recording

// A Recording takes one response's body.
type Recording interface {
	io.Writer
	End(complete bool)
}

// record has resp's body pass through the recorder as it is read.
func record(recorder Recorder, reqBody []byte, resp *http.Response) {
	if recorder != nil && resp.StatusCode != http.StatusSwitchingProtocols {
		resp.Body = &recordedBody{source: resp.Body, recording: recorder(resp.Request, reqBody, resp), left: resp.ContentLength}
	}
}

type recordedBody struct {
	source    io.ReadCloser
	recording Recording
	left      int64 // negative if the length is unknown
}

func (b *recordedBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	_, _ = b.recording.Write(p[:n])
	// The recording must be whole before Chrome can say that the page is.
	if b.left -= int64(n); err != nil || b.left == 0 {
		b.recording.End(err == nil || errors.Is(err, io.EOF))
	}
	return n, err
}

func (b *recordedBody) Close() error {
	b.recording.End(b.left == 0)
	return b.source.Close()
}
