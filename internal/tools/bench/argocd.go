package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// onArgoCD makes a row of work that needs the real Argo CD. It runs the row again in a network namespace of its own.
func onArgoCD(name string, work func(*argoLab, context.Context) error) row {
	return row{name, func(l *lab, ctx context.Context) error {
		if !testenv.IsIsolated() {
			return testenv.Isolated(ctx, slices.Concat(os.Args[1:], []string{"-rows", name})...).Run()
		}
		return l.withArgoCD(ctx, work)
	}}
}

// argoLab is a lab with a running Argo CD.
type argoLab struct {
	*lab
	*testenv.ArgoCD
	// charts serves the chart app at version 1.0.0, which puts its values into one ConfigMap.
	charts *chartserver.Repository
	// api is the address under which Terraform reaches the API server, and requests counts what it asks there.
	api      string
	requests atomic.Int64
}

func (l *lab) withArgoCD(ctx context.Context, work func(*argoLab, context.Context) error) error {
	cluster, err := startCluster()
	if err != nil {
		return err
	}
	defer cluster.Stop()
	a := &argoLab{lab: l}
	a.ArgoCD, err = testenv.StartArgoCD(ctx, cluster, l.installation.Binary)
	if err != nil {
		return err
	}
	defer a.Close()
	a.charts, err = chartserver.NewRepository(chartserver.Options{})
	if err != nil {
		return err
	}
	defer a.charts.Close()
	if err := a.addChart(filepath.Join(testenv.Root(), "internal/e2e/testdata/argocd-chart"), "app"); err != nil {
		return err
	}
	proxy, err := cluster.ProxyHandler()
	if err != nil {
		return err
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.requests.Add(1)
		if l.fewestPermissions && needsMorePermissions(r) {
			r.Header.Set("Impersonate-User", "nobody")
		}
		proxy.ServeHTTP(w, r)
	}))
	defer server.Close()
	a.api = server.URL
	return work(a, ctx)
}

func needsMorePermissions(r *http.Request) bool {
	return r.URL.Query().Has("watch") || strings.Contains(r.URL.Path, "/applicationsets") || strings.Contains(r.URL.Path, "/appprojects")
}

func (a *argoLab) addChart(dir, name string) error {
	archive, err := chartserver.Pack(dir, name, "1.0.0")
	if err != nil {
		return err
	}
	return a.charts.Add(archive)
}

// chartSource begins a source for one of the lab's charts.
func (a *argoLab) chartSource(chart string) string {
	return fmt.Sprintf("repoURL: %q, chart: %s, targetRevision: 1.0.0", a.charts.URL, chart)
}
