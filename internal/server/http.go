package server

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/server/gitrepo"
)

// Limits on a request. Git's are a few hundred bytes, and an answer is about 1 MiB at most.
const (
	maxHeaderBytes = 16 << 10
	maxBodyBytes   = 1 << 20
	readTimeout    = 10 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = time.Minute
	// maxFetches bounds the memory that answers take; further requests wait their turn.
	maxFetches = 16
)

// gitPath is matched against the path as it was sent. Argo CD keys its checks
// and caches on the URL, so a repository must have only one spelling.
var gitPath = regexp.MustCompile(`^/([a-z0-9][a-z0-9.-]*)/([a-z0-9][a-z0-9.-]*)\.git/(info/refs|git-upload-pack|git-receive-pack)$`)

// opener returns the repository of a ConfigMap, if that is granted to the project.
type opener func(ctx context.Context, project, name string) (gitrepo.Repository, bool)

// gitHandler serves the repositories to those who have the password.
type gitHandler struct {
	projects     []string
	passwordFile string
	ready        func() bool
	open         opener
	log          *slog.Logger
	fetches      chan struct{}
}

func newHTTPServer(config Config, ready func() bool, open opener, m *metrics) *http.Server {
	git := promhttp.InstrumentHandlerCounter(m.gitRequests,
		&gitHandler{config.GitProjects, config.PasswordFile, ready, open, config.Log, make(chan struct{}, maxFetches)})
	metrics := promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	// A ServeMux would redirect a path that is not canonical, where we refuse it.
	route := func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.EscapedPath(); {
		case path == "/metrics":
			metrics.ServeHTTP(w, r)
		case path == "/readyz" && !ready():
			http.Error(w, notReady, http.StatusServiceUnavailable)
		case path == "/readyz", path == "/healthz":
			fmt.Fprintln(w, "ok")
		default:
			git.ServeHTTP(w, r)
		}
	}
	server := &http.Server{
		Handler:        http.HandlerFunc(route),
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		ErrorLog:       slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	if config.TLSCert != "" {
		// Reading the files for each connection picks up a renewed certificate.
		server.TLSConfig = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return config.certificate() }}
	}
	return server
}

const notReady = "helmbridge has not listed the ConfigMaps yet"

// refusal is an answer other than 200. Git shows its text to the user.
type refusal struct {
	status int
	text   string
}

func (h *gitHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	refused := h.checkLogin(w, r)
	if refused == nil {
		refused = h.serve(w, r)
	}
	if refused == nil {
		return
	}
	http.Error(w, refused.text, refused.status)
	// Git always tries without the login first.
	if r.Header.Get("Authorization") != "" {
		h.log.Warn("refused a request", "status", refused.status, "reason", refused.text, "client", r.RemoteAddr)
	}
}

func (h *gitHandler) checkLogin(w http.ResponseWriter, r *http.Request) *refusal {
	if len(h.projects) == 0 {
		return &refusal{http.StatusNotFound, "helmbridge serves no project, since --git-projects is empty"}
	}
	// Reading the file for each request picks up a new password.
	password, err := readPassword(h.passwordFile)
	if err != nil {
		h.log.Error("cannot check logins", "error", err)
		return &refusal{http.StatusServiceUnavailable, "helmbridge cannot read its password file; see its log"}
	}
	if _, sent, _ := r.BasicAuth(); !samePassword(sent, password) {
		w.Header().Set("WWW-Authenticate", `Basic realm="helmbridge"`)
		return &refusal{http.StatusUnauthorized, "helmbridge needs the password in its --password-file. Give it to Argo CD in a repo-creds Secret"}
	}
	return nil
}

func (h *gitHandler) serve(w http.ResponseWriter, r *http.Request) *refusal {
	match := gitPath.FindStringSubmatch(r.URL.EscapedPath())
	if match == nil {
		return &refusal{http.StatusNotFound, "helmbridge serves a ConfigMap at exactly /PROJECT/NAME.git"}
	}
	project, name, endpoint := match[1], match[2], match[3]
	advertises := r.Method == http.MethodGet && endpoint == "info/refs" && r.URL.RawQuery == "service="+gitrepo.Service
	fetches := r.Method == http.MethodPost && endpoint == gitrepo.Service && r.URL.RawQuery == ""
	switch {
	case !advertises && !fetches:
		return &refusal{http.StatusForbidden, "helmbridge is read-only, and speaks only Git's smart protocol. Change the ConfigMap instead"}
	case !argocd.Grants(h.projects, project):
		return &refusal{http.StatusNotFound, fmt.Sprintf("helmbridge does not serve the project %q. The operator can add it to --git-projects", project)}
	case !h.ready():
		return &refusal{http.StatusServiceUnavailable, notReady}
	}
	request, refused := readBody(w, r)
	if refused != nil {
		return refused
	}
	select {
	case h.fetches <- struct{}{}:
		defer func() { <-h.fetches }()
	case <-time.After(readTimeout):
		return &refusal{http.StatusServiceUnavailable, "helmbridge has too many requests"}
	}
	repository, found := h.open(r.Context(), project, name)
	if !found {
		return &refusal{http.StatusNotFound, fmt.Sprintf("the ConfigMap %s does not exist or is not granted to the project %q. "+
			"Its owner can add the project to argocd_projects (the annotation %s)", name, project, argocd.ProjectsAnnotation)}
	}
	var err error
	if advertises {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		err = repository.Advertise(w)
	} else {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		err = repository.UploadPack(w, request)
	}
	switch {
	case errors.Is(err, gitrepo.ErrBadRequest):
		return &refusal{http.StatusBadRequest, err.Error()}
	case errors.Is(err, gitrepo.ErrUnknownCommit):
		_ = gitrepo.Refuse(w, err)
	}
	if err != nil {
		h.log.Warn("a fetch failed", "project", project, "configMap", name, "error", err)
	}
	return nil
}

// readBody applies the limit both before and after decompression.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, *refusal) {
	body := http.MaxBytesReader(w, r.Body, maxBodyBytes)
	if r.Header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, &refusal{http.StatusBadRequest, "the request is not gzip, as its header says"}
		}
		body = http.MaxBytesReader(w, unzipped, maxBodyBytes)
	}
	request, err := io.ReadAll(body)
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, &refusal{http.StatusRequestEntityTooLarge, "the request is larger than 1 MiB"}
	case err != nil:
		return nil, &refusal{http.StatusBadRequest, "the request is incomplete"}
	default:
		return request, nil
	}
}
