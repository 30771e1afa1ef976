package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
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

// argoLab is a lab with a running Argo CD and server.
type argoLab struct {
	*lab
	*testenv.ArgoCD
	server *testenv.Server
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
	a.server, err = l.startServer(ctx, cluster, "argocd", "helm-values", "sidecar: {enabled: true}")
	if err != nil {
		return err
	}
	defer a.server.Kill()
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
		proxy.ServeHTTP(w, r)
	}))
	defer server.Close()
	a.api = server.URL
	return work(a, ctx)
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

func (l *lab) startServer(ctx context.Context, cluster *testenv.Cluster, argocdNamespace, valuesNamespace, values string) (*testenv.Server, error) {
	dir, err := os.MkdirTemp(l.dir, "")
	if err != nil {
		return nil, err
	}
	server, err := testenv.InstallServer(ctx, cluster, dir, testenv.ServerOptions{
		Binary: l.installation.Binary, ArgoCDNamespace: argocdNamespace, ValuesNamespace: valuesNamespace, Values: "gitProjects: [default]\n" + values,
	})
	if err != nil {
		return nil, err
	}
	if err := server.Start(ctx, testenv.ServerWatches, testenv.ServerAnnounced); err != nil {
		server.Kill()
		return nil, err
	}
	return server, nil
}
