package testenv

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	minioUser     = "dredge-test"
	minioPassword = "dredge-test-only"
)

// MinIOServer is a MinIO on loopback that dies with the test process.
type MinIOServer struct {
	t       testing.TB
	program string
	address string
	folder  string
	stop    func() // nil while the server is down
}

// MinIO starts an empty server for the length of a test.
func MinIO(t testing.TB) *MinIOServer {
	t.Helper()
	m := &MinIOServer{t: t, program: Program(t, "minio"), address: FreeAddress(t), folder: t.TempDir()}
	t.Cleanup(m.Kill)
	m.Start()
	return m
}

// Env returns the settings that point an S3 client at the server, as NAME=VALUE.
// They override whatever AWS settings the person running the tests has.
func (m *MinIOServer) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=http://" + m.address,
		"AWS_ENDPOINT_URL_S3=",
		"AWS_ACCESS_KEY_ID=" + minioUser,
		"AWS_SECRET_ACCESS_KEY=" + minioPassword,
		"AWS_SESSION_TOKEN=",
		"AWS_REGION=us-east-1",
	}
}

// Setenv applies Env to this process for the length of the test.
func (m *MinIOServer) Setenv() {
	for _, setting := range m.Env() {
		name, value, _ := strings.Cut(setting, "=")
		m.t.Setenv(name, value)
	}
}

// Kill ends the server as kill -9 does. Its data stays.
func (m *MinIOServer) Kill() {
	if m.stop != nil {
		m.stop()
		m.stop = nil
	}
}

// Start brings the server up with the address and data it had, and waits until it is ready.
func (m *MinIOServer) Start() {
	m.t.Helper()
	if m.stop != nil {
		return
	}
	var log bytes.Buffer
	server := exec.Command(m.program, "server", "--quiet", "--address", m.address, "--certs-dir", m.t.TempDir(), m.folder)
	server.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + m.folder,
		"MINIO_ROOT_USER=" + minioUser, "MINIO_ROOT_PASSWORD=" + minioPassword, "MINIO_BROWSER=off", "MINIO_UPDATE=off",
	}
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		m.t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	dismiss := func() {}
	m.stop = func() {
		dismiss()
		_ = server.Process.Kill()
		<-exited
	}
	dismiss = m.watch(server.Process.Pid)

	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	for deadline := time.After(time.Minute); ; {
		if answer, err := client.Get("http://" + m.address + "/minio/health/cluster"); err == nil {
			_ = answer.Body.Close()
			if answer.StatusCode == http.StatusOK {
				return
			}
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		m.Kill()
		m.t.Fatalf("MinIO did not start:\n%s", &log)
	}
}

// watch has a shell kill the server when its pipe from this process closes,
// which happens after a panic or a kill too, when no clean-up runs.
func (m *MinIOServer) watch(pid int) (dismiss func()) {
	watcher := exec.Command("sh", "-c", `read -r line; kill -9 "$0"`, strconv.Itoa(pid))
	_, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		m.t.Fatal(err)
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}
}
