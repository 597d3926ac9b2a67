package s3

import (
	"context"
	"net"
	"time"
)

// stallLimit ends a transfer that has stopped moving, however large it is.
const stallLimit = 2 * time.Minute

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 10 * time.Second}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

// A watchedConn moves both deadlines on any traffic, because the read for the
// answer waits all through an upload.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallLimit))
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallLimit))
	return c.Conn.Write(p)
}
