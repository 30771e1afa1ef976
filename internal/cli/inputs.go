package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/sidecar"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

const envPassword = "HELMBRIDGE_REPOSITORY_PASSWORD" //nolint:gosec // a variable's name

// sourceFlags say where values come from.
type sourceFlags struct {
	program
	clusterFlags
	sources, gitCryptKey string
}

func (s *sourceFlags) register(cmd *cobra.Command) {
	s.clusterFlags.register(cmd)
	cmd.Flags().StringVarP(&s.sources, "sources", "s", "", "`file` with the list of values sources; its relative paths start at its folder")
	s.registerKey(cmd)
}

func (s *sourceFlags) registerKey(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.gitCryptKey, "git-crypt-key", "", "`file` made by git-crypt export-key")
}

func (s *sourceFlags) readSources() ([]source.Source, error) {
	if s.sources == "" {
		return nil, nil
	}
	text, err := os.ReadFile(s.sources)
	if err != nil {
		return nil, err
	}
	return source.Parse(filepath.Base(s.sources), text)
}

// pipeline has no Charts yet, since their logins depend on what is rendered.
func (s *sourceFlags) pipeline() (render.Pipeline, error) {
	keys := decrypt.Config{
		AmbientKeys: true, AmbientCloud: true,
		VaultAddresses: sidecar.EnvList(sidecar.EnvVaultAddresses), AzureVaultURLs: sidecar.EnvList(sidecar.EnvAzureVaultURLs),
	}
	var err error
	if s.gitCryptKey != "" {
		keys.GitCryptKey, err = os.ReadFile(s.gitCryptKey)
	}
	cluster := s.cluster()
	return render.Pipeline{
		Renderer: s.renderer,
		Cluster:  cluster,
		Resolver: source.Resolver{
			Objects:   cluster,
			Namespace: s.scope.ValuesNamespace,
			Open:      source.FilesIn(filepath.Dir(s.sources)),
			Decryptor: decrypt.New(keys),
		},
	}, err
}

// inputs are the flags that say what to render, for render and explain alike.
type inputs struct {
	sourceFlags
	application applicationFlags
	chart       fetch.Ref
	helmVersion chart.HelmVersion
}

func (in *inputs) register(cmd *cobra.Command) {
	in.sourceFlags.register(cmd)
	in.application.register(cmd)
	in.registerAccess(cmd)
	cmd.Flags().StringVar(&in.chart.Version, "version", "", "the chart's version or `range`")
	for _, other := range []string{"sources", "version"} {
		cmd.MarkFlagsMutuallyExclusive("application", "app", other)
	}
}

// registerAccess adds the flags that say how charts are fetched, and which Helm renders them.
func (in *inputs) registerAccess(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&in.chart.Repository, "repo", "", "`URL` of the repository or oci:// path that holds CHART; for an Application, the one that the login is for")
	f.StringVar(&in.chart.Auth.Username, "username", "", "repository `user`; the password is read from "+envPassword)
	f.StringVar(&in.chart.Auth.CAFile, "ca-file", "", "`file` of certificates that the repository's must be signed by")
	f.BoolVar(&in.chart.Auth.PlainHTTP, "plain-http", false, "reach an OCI registry without TLS")
	f.BoolVar(&in.chart.SkipDigestCheck, "skip-digest-check", false, "accept an archive whose digest differs from that in the repository's index")
	f.StringVar(&in.application.sshPrivateKey, "ssh-private-key", "", "`file` with the key for Git repositories at SSH addresses, without a passphrase")
	f.StringVar(&in.application.sshKnownHosts, "ssh-known-hosts", "", "`file` with the keys of SSH servers (default: ~/.ssh/known_hosts)")
	helmVersionUsage := "the `version` of Helm, 3 or 4 (default: the Application's, then " + sidecar.EnvHelmVersion + ", then 3, or 4 for a native Helm source)"
	f.Func("helm-version", helmVersionUsage, func(text string) (err error) {
		in.helmVersion, err = chart.ParseHelmVersion(text)
		return err
	})
}

// takeChart removes CHART from the arguments, unless an Application stands for it.
func (in *inputs) takeChart(args []string, most int) ([]string, error) {
	if !in.application.given() {
		if len(args) == 0 {
			return nil, errors.New("name a chart, or give --application or --app")
		}
		in.chart.Chart = args[0]
		args = args[1:]
	}
	if len(args) > most {
		return nil, fmt.Errorf("unexpected argument %q", args[most])
	}
	return args, in.application.check()
}

// loaded is one chart, or each chart of an Application, with the pipeline that can render it.
type loaded struct {
	pipeline render.Pipeline
	inputs   []*render.Input
	// skipped warns of the sources that are no charts.
	skipped []string
	// unreachable warns of the published objects whose changes the Application would never get.
	unreachable []string
}

func (in *inputs) load(ctx context.Context) (*loaded, error) {
	pipeline, pipelineErr := in.pipeline()
	helmVersion, versionErr := in.fallbackHelm()
	if err := cmp.Or(pipelineErr, versionErr); err != nil {
		return nil, err
	}
	in.chart.Auth.Password = os.Getenv(envPassword)
	all := &loaded{pipeline: pipeline}
	var err error
	if in.application.given() {
		err = in.loadApplication(ctx, all, helmVersion)
	} else {
		err = in.loadChart(ctx, all)
	}
	if err != nil {
		return nil, err
	}
	for _, one := range all.inputs {
		one.Options.HelmVersion = cmp.Or(in.helmVersion, one.Options.HelmVersion, helmVersion)
	}
	return all, nil
}

// fallbackHelm is the Helm for a source that names none: the flag's, or else the sidecar's.
func (in *inputs) fallbackHelm() (chart.HelmVersion, error) {
	sidecars, err := sidecar.DefaultHelmVersion()
	return cmp.Or(in.helmVersion, sidecars), err
}

func (in *inputs) newCharts(credentials ...fetch.Credential) *fetch.Client {
	return fetch.New(fetch.Config{CacheDir: fetch.DefaultCacheDir(), DockerCredentials: true, UserAgent: in.userAgent(), Credentials: credentials})
}

func (in *inputs) loadChart(ctx context.Context, all *loaded) (err error) {
	options := render.Options{Chart: in.chart, ForArgoCD: true}
	options.Chart.BuildDependencies = true
	options.ReleaseName = "release-name"
	if options.Sources, err = in.readSources(); err != nil {
		return err
	}
	in.progress.begin("Loading " + fetch.ShowURL(in.chart.Chart) + " and its values")
	all.pipeline.Charts = in.newCharts()
	one, err := all.pipeline.Load(ctx, options)
	all.inputs = append(all.inputs, one)
	return err
}
