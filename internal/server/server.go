// Package server is helmbridge serve. Each replica serves the granted ConfigMaps of one values
// namespace as Git repositories, and the elected one delivers and keeps the history. It never serves
// a Secret, keeps nothing on disk, and puts no content into its logs or metrics.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/server/gitrepo"
)

// stopTimeout is how long the requests under way get at a stop, well within the 30 s that Kubernetes allows.
const stopTimeout = 5 * time.Second

type server struct {
	Config
	store   gitrepo.Store
	redis   *redis.Client
	metrics *metrics
	// ready is set once the ConfigMaps have been listed.
	ready atomic.Bool
}

// Run serves until ctx ends, and then stops cleanly. Once it listens, it outlasts any failure of the API server.
func Run(ctx context.Context, config Config) error {
	if err := config.checkFiles(); err != nil {
		return err
	}
	typed, err := config.Cluster.Typed()
	if err != nil {
		return err
	}
	s := &server{Config: config, metrics: newMetrics()}
	s.metrics.gauge("helmbridge_repositories", "ConfigMaps that are served.", s.store.Len)
	s.metrics.gauge("helmbridge_keys_left_out", "Keys of served ConfigMaps that Git cannot hold as files.", s.store.KeysLeftOut)
	// go-redis would log plain text between our JSON. Its errors reach the log through the controller.
	logging.Disable()
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	// client-go would repeat each failure that the monitor logs once, and can quote an object.
	ctx, cancel := context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	defer cancel()
	var running sync.WaitGroup
	running.Go(func() { s.watchRepositories(ctx) })
	running.Go(func() { s.followArgoCD(ctx, typed) })

	web := newHTTPServer(s.Config, s.ready.Load, s.open, s.metrics)
	failed := make(chan error, 1)
	go func() { failed <- serve(web, listener) }()
	s.Log.Info("listening", "address", listener.Addr().String(), "url", s.url(), "gitProjects", s.GitProjects, "version", s.Version)

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	cancel()
	grace, endGrace := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer endGrace()
	if errors.Is(web.Shutdown(grace), context.DeadlineExceeded) {
		_ = web.Close()
	}
	running.Wait()
	s.Log.Info("stopped")
	return err
}

func serve(web *http.Server, listener net.Listener) error {
	if web.TLSConfig != nil {
		return web.ServeTLS(listener, "", "")
	}
	return web.Serve(listener)
}
