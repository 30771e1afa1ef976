package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// applicationFlags name an Application: a manifest in file, or a live one.
type applicationFlags struct {
	file, live, repoRoot         string
	sshPrivateKey, sshKnownHosts string
}

func (a *applicationFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVarP(&a.file, "application", "a", "", "`file` with an Argo CD Application, or - for standard input, instead of CHART and --sources")
	f.StringVar(&a.live, "app", "", "the `[NAMESPACE/]NAME` of an Application in the cluster, instead of CHART and --sources")
	f.StringVar(&a.repoRoot, "repo-root", "", "the `folder` where a Git source's repository is checked out (default: the checkout around the --application)")
}

func (a *applicationFlags) given() bool { return a.file != "" || a.live != "" }

func (a *applicationFlags) check() error {
	if _, _, err := splitName(a.live, argocd.DefaultNamespace); err != nil && a.live != "" {
		return fmt.Errorf("--app takes [NAMESPACE/]NAME: %w. For a file, use --application", err)
	}
	return nil
}

// readApplication also returns the manifest's text, if it is from a file.
func (in *inputs) readApplication(ctx context.Context, cluster *kube.Client) (app *argocd.Application, manifest []byte, err error) {
	if in.application.live != "" {
		app, err = in.readLiveApplication(ctx, cluster)
		return app, nil, err
	}
	name := in.application.file
	if name == "-" {
		name = "standard input"
		manifest, err = io.ReadAll(io.LimitReader(in.stdin, values.MaxSize+1))
	} else {
		manifest, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, nil, err
	}
	app, err = reposerver.ParseApplication(manifest)
	if errors.Is(err, reposerver.ErrApplicationSet) {
		err = fmt.Errorf("%w. Name one of those with --app", err)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	return app, manifest, nil
}

func (in *inputs) readLiveApplication(ctx context.Context, cluster *kube.Client) (*argocd.Application, error) {
	namespace, name, err := splitName(in.application.live, in.scope.Namespace)
	if err != nil {
		return nil, err
	}
	in.progress.begin("Reading the Application")
	app := &argocd.Application{}
	err = cluster.Read(ctx, kube.Target{Resource: argocd.Applications, Namespace: namespace, Name: name}, app)
	if errors.Is(err, kube.ErrNotFound) {
		return nil, fmt.Errorf("there is no Application %s/%s. Write NAMESPACE/NAME for one in another namespace", namespace, name)
	}
	return app, err
}

func (in *inputs) loadApplication(ctx context.Context, all *loaded, helmVersion chart.HelmVersion) error {
	app, manifest, err := in.readApplication(ctx, all.pipeline.Cluster)
	if err != nil {
		return err
	}
	if err := reposerver.CheckSpec(app); err != nil {
		return err
	}
	loader := reposerver.Loader{Pipeline: all.pipeline, Scope: in.scope, HelmVersion: helmVersion, Manifest: manifest}
	// Only the Lease tells which address is the server's. Without it, that repository is fetched like any other.
	var server *protocol.Server
	if mayNameServer(app) {
		if server, _ = protocol.ReadServer(ctx, all.pipeline.Cluster, in.scope.ValuesNamespace); server != nil {
			loader.Scope.ServerURL = server.URL
		}
	}
	for _, r := range loader.Scope.References(app) {
		if v := verdict.Unreachable(app, r, server); v.State != "" {
			all.unreachable = append(all.unreachable, fmt.Sprintf("%s, %s: %s. %s", r.ID, v.State, v.Reason, v.Fix))
		}
	}
	local, err := in.openCheckout(app, loader.Scope)
	if err != nil {
		return err
	}
	defer local.close()
	loader.Checkout = func(src argocd.Source) *fetch.Tree { return local.treeFor(ctx, src) }

	// A manifest's plain folders are not fetched only to see that they are no charts.
	isWanted := func(src argocd.Source) bool {
		_, _, served := loader.Scope.ServedObject(src.RepoURL)
		return served || reposerver.MayBeChart(src) && (manifest == nil || src.Helm != nil || src.Plugin != nil || !reposerver.IsGit(src) || local.standsFor(src))
	}
	loader.Fetcher, err = in.newFetcher(app, func(src argocd.Source) bool {
		_, _, served := loader.Scope.ServedObject(src.RepoURL)
		return !served && (!reposerver.IsGit(src) || !local.standsFor(src)) && (isWanted(src) && reposerver.Renders(src) || isReferenced(app, src))
	})
	if err != nil {
		return err
	}
	for i, src := range app.Sources() {
		if !reposerver.Renders(src) {
			continue
		}
		err := reposerver.ErrNotAChart
		if isWanted(src) {
			err = in.loadSource(ctx, all, loader, app, i)
		}
		switch {
		case errors.Is(err, reposerver.ErrNotAChart):
			all.skipped = append(all.skipped, fmt.Sprintf("%s is left out: only Helm sources and those of the plugin %s are rendered",
				app.Spec.SourcePath(i), argocd.PluginName))
		case errors.Is(err, reposerver.ErrNoFolder) && local.standsFor(src):
			return fmt.Errorf("%w. This Git source is read from a local checkout; name it with --repo-root", err)
		case err != nil && len(app.Sources()) > 1:
			return fmt.Errorf("%s: %w", app.Spec.SourcePath(i), err)
		case err != nil:
			return err
		}
	}
	if len(all.inputs) == 0 {
		return fmt.Errorf("the Application %s has no Helm source, and none with the plugin %s", app.Name, argocd.PluginName)
	}
	return nil
}

func (in *inputs) loadSource(ctx context.Context, all *loaded, loader reposerver.Loader, app *argocd.Application, index int) error {
	src := app.Sources()[index]
	in.progress.begin("Loading " + cmp.Or(src.Chart, src.Path, "the chart") + " from " + fetch.ShowURL(src.RepoURL))
	one, err := loader.Load(ctx, app, index)
	if err == nil {
		all.inputs = append(all.inputs, one)
	}
	return err
}

// mayNameServer spares an Application that needs no cluster the question for the Lease.
func mayNameServer(app *argocd.Application) bool {
	return slices.ContainsFunc(app.Sources(), func(src argocd.Source) bool {
		return (src.Ref != "" || src.Path == ".") && strings.HasPrefix(src.RepoURL, "http")
	})
}

func isReferenced(app *argocd.Application, src argocd.Source) bool {
	return src.Ref != "" && slices.ContainsFunc(app.Sources(), func(reader argocd.Source) bool { return reposerver.ReadsRef(reader, src.Ref) })
}
