package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

const envPassword = "HELMBRIDGE_REPOSITORY_PASSWORD" //nolint:gosec // a variable's name

// inputs are the flags that say what to render, for render and explain alike.
type inputs struct {
	program
	sources, application, repoRoot string
	chart                          fetch.Ref
	kubeconfig, context            string
	valuesNamespace, gitCryptKey   string
}

func (in *inputs) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVarP(&in.sources, "sources", "s", "", "`file` with the list of values sources; its relative paths start at its folder")
	f.StringVarP(&in.application, "application", "a", "", "`file` with an Argo CD Application, instead of CHART and --sources")
	f.StringVar(&in.repoRoot, "repo-root", "", "the `folder` where a Git source's repository is checked out (default: the checkout around the Application)")
	f.StringVar(&in.chart.Repository, "repo", "", "`URL` of the repository or oci:// path that holds CHART")
	f.StringVar(&in.chart.Version, "version", "", "the chart's version or `range`")
	f.StringVar(&in.chart.Auth.Username, "username", "", "repository `user`; the password is read from "+envPassword)
	f.StringVar(&in.chart.Auth.CAFile, "ca-file", "", "`file` of certificates that the repository's must be signed by")
	f.BoolVar(&in.chart.Auth.PlainHTTP, "plain-http", false, "reach an OCI registry without TLS")
	f.StringVar(&in.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: KUBECONFIG, then ~/.kube/config)")
	f.StringVar(&in.context, "context", "", "kubeconfig context (default: the current one)")
	f.StringVar(&in.valuesNamespace, "values-namespace", cmp.Or(os.Getenv(argocd.EnvNamespace), source.DefaultNamespace), "`namespace` of sources that name none")
	f.StringVar(&in.gitCryptKey, "git-crypt-key", "", "`file` made by git-crypt export-key")
	for _, other := range []string{"sources", "repo", "version"} {
		cmd.MarkFlagsMutuallyExclusive("application", other)
	}
}

// takeChart removes CHART from the arguments, unless an Application stands for it.
func (in *inputs) takeChart(args []string, most int) ([]string, error) {
	if in.application == "" {
		if len(args) == 0 {
			return nil, errors.New("name a chart, or give --application")
		}
		in.chart.Chart, args = args[0], args[1:]
	}
	if len(args) > most {
		return nil, fmt.Errorf("unexpected argument %q", args[most])
	}
	return args, nil
}

func (in *inputs) cluster() *kube.Client {
	config := kube.Config{Paths: kube.UserPaths(), Context: in.context}
	if in.kubeconfig != "" {
		config.Paths = []string{in.kubeconfig}
	}
	return kube.New(config)
}

// loaded is a chart with its values.
type loaded struct {
	job      argocd.Job
	chart    *fetch.Chart
	resolved *source.Result
}

// load gives one chart, or one for each of an Application's plugin sources.
func (in *inputs) load(ctx context.Context, cluster *kube.Client) ([]loaded, error) {
	keys := decrypt.Config{
		AmbientKeys: true, AmbientCloud: true,
		VaultAddresses: argocd.EnvList(argocd.EnvVaultAddresses), AzureVaultURLs: argocd.EnvList(argocd.EnvAzureVaultURLs),
	}
	var err error
	if in.gitCryptKey != "" {
		if keys.GitCryptKey, err = os.ReadFile(in.gitCryptKey); err != nil {
			return nil, err
		}
	}
	in.chart.Auth.Password = os.Getenv(envPassword)
	charts := fetch.New(fetch.Config{CacheDir: fetch.DefaultCacheDir(), DockerCredentials: true, UserAgent: in.userAgent()})
	resolver := source.Resolver{Objects: cluster, Namespace: in.valuesNamespace, Decryptor: decrypt.New(keys)}
	load := in.loadChart
	if in.application != "" {
		load = in.loadApplication
	}
	all, err := load(ctx, charts, resolver)
	if errors.Is(err, kube.ErrNotConfigured) {
		err = fmt.Errorf("%w. Give --kubeconfig, or set KUBECONFIG", err)
	}
	return all, err
}

func (in *inputs) loadChart(ctx context.Context, charts *fetch.Client, resolver source.Resolver) ([]loaded, error) {
	l := loaded{job: argocd.Job{App: "release-name"}}
	if in.sources != "" {
		text, err := os.ReadFile(in.sources)
		if err != nil {
			return nil, err
		}
		if l.job.Sources, err = source.Parse(filepath.Base(in.sources), text); err != nil {
			return nil, err
		}
	}
	resolver.Open = source.FilesIn(filepath.Dir(in.sources))
	in.chart.BuildDependencies = true
	var err error
	if l.chart, err = charts.Get(ctx, in.chart); err == nil {
		l.resolved, err = resolver.Resolve(ctx, l.job.Sources)
	}
	return []loaded{l}, err
}

func (in *inputs) loadApplication(ctx context.Context, charts *fetch.Client, resolver source.Resolver) ([]loaded, error) {
	text, err := os.ReadFile(in.application)
	if err != nil {
		return nil, err
	}
	root, err := filepath.Abs(cmp.Or(in.repoRoot, checkoutAround(in.application)))
	if err != nil {
		return nil, err
	}
	jobs, err := argocd.Jobs(text, root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.application, err)
	}
	all := make([]loaded, len(jobs))
	for i, job := range jobs {
		job.Chart.Auth = in.chart.Auth
		if _, err := os.Stat(job.Chart.Chart); err != nil && job.Chart.Root != "" {
			return nil, fmt.Errorf("%w. A Git source is read from a local checkout; name it with --repo-root", err)
		}
		all[i].job = job
		if all[i].chart, all[i].resolved, err = job.Load(ctx, charts, resolver); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// checkoutAround returns the root of the Git checkout that holds file, or else the working directory.
func checkoutAround(file string) string {
	dir, _ := filepath.Abs(file)
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return "."
}
