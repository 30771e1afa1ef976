// Package chartserver serves Helm charts on loopback, from a classic
// repository or a real OCI registry, for tests, the demo and the benchmark.
// Everything is in memory, and safe for concurrent use.
package chartserver

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

// Options configure a server. The zero value is anonymous plain HTTP.
type Options struct {
	// Username and Password, when set, are demanded as basic auth.
	Username, Password string
	// Token makes a registry demand a bearer token, which it gives for the login.
	Token bool
	// TLS serves HTTPS with a certificate signed by Server.CA.
	TLS bool
	// ClientCert implies TLS, and demands Server.ClientCert.
	ClientCert bool
	// IndexSize pads a repository's index to at least this many bytes.
	IndexSize int
	// Wrap sees each request before the login is checked, and can inject faults.
	Wrap func(http.Handler) http.Handler
}

// Server is what a Repository and a Registry have in common.
type Server struct {
	// URL is the value for a chart's repository.
	URL string
	// Host is the address and port.
	Host string
	// CA, ClientCert and ClientKey are PEM text, and empty without TLS.
	CA, ClientCert, ClientKey string

	http  *httptest.Server
	mu    sync.Mutex
	paths []string
}

func (s *Server) start(options Options, handler http.Handler) error {
	handler = protect(options, handler)
	if options.Wrap != nil {
		handler = options.Wrap(handler)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.http = &httptest.Server{Listener: listener, Config: &http.Server{ //nolint:gosec // loopback only
		ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			s.paths = append(s.paths, r.URL.Path)
			s.mu.Unlock()
			handler.ServeHTTP(w, r)
		}),
	}}
	if options.TLS || options.ClientCert {
		if s.http.TLS, err = s.issueCertificates(options.ClientCert); err != nil {
			_ = listener.Close()
			return err
		}
		s.http.StartTLS()
	} else {
		s.http.Start()
	}
	s.URL, s.Host = s.http.URL, listener.Addr().String()
	return nil
}

// Requests counts the requests so far whose path contains part, such as
// "index.yaml", ".tgz", "/manifests/" or "/blobs/". Refused ones count too.
func (s *Server) Requests(part string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for _, path := range s.paths {
		if strings.Contains(path, part) {
			count++
		}
	}
	return count
}

// Close stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}
