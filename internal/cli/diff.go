package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/report"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

type diffFlags struct {
	inputs
	plan, provider, format string
	except                 []string
	enforce                bool
	given                  func(flag string) bool
	failures               []string
}

func (p program) diffCommand() *cobra.Command {
	d := &diffFlags{}
	d.program = p
	cmd := &cobra.Command{
		Use:   "diff --plan FILE",
		Short: "Show what a Terraform plan changes in each Application, for a pull request",
		Long: "Render each Application that a plan concerns, with all of its changes, and show each field before and after. Secrets are hidden.\n" +
			"It exits with 1 where preview = \"enforce\" would fail, or a sensitive value goes into a ConfigMap that is granted to Argo CD.",
		Example: "  terraform show -json plan | helmbridge diff --plan - --format markdown",
		Args:    cobra.MatchAll(cobra.NoArgs, d.check),
		RunE:    p.work(d.run),
		// The report is printed although the command fails.
		PostRunE: func(*cobra.Command, []string) error {
			if len(d.failures) > 0 {
				return failure{errors.New(argocd.Abridge(d.failures))}
			}
			return nil
		},
	}
	d.registerSearch(cmd)
	d.registerKey(cmd)
	d.registerAccess(cmd)
	f := cmd.Flags()
	d.given = f.Changed
	f.StringVar(&d.plan, "plan", "", "`file` with the output of terraform show -json, or - for standard input")
	f.StringVar(&d.format, "format", "text", "text, markdown or json")
	f.StringVar(&d.provider, "provider", "", "the provider configuration, such as helmbridge.prod, if the plan has several")
	f.StringSliceVar(&d.except, "except", nil, "`globs` of Applications that fail nothing, beside the plan's preview_except")
	f.BoolVar(&d.enforce, "enforce", false, "also fail for what can never be rendered, such as kustomize (default: if the plan has preview = \"enforce\")")
	_ = cmd.MarkFlagRequired("plan")
	return cmd
}

func (d *diffFlags) check(*cobra.Command, []string) error {
	_, err := d.objects(nil)
	if !slices.Contains([]string{"text", "markdown", "json"}, d.format) {
		err = errors.New("--format is text, markdown or json")
	}
	for _, pattern := range d.except {
		err = cmp.Or(err, preview.CheckExceptPattern(pattern))
	}
	return err
}

func (d *diffFlags) run(ctx context.Context, _ []string) (output string, warnings []string, err error) {
	d.renderer.Warm()
	if d.plan != "-" {
		if d.stdin, err = os.Open(d.plan); err != nil {
			return "", nil, err
		}
	}
	plan, err := report.ReadPlan(d.stdin, d.provider)
	if err != nil {
		return "", nil, err
	}
	notes := d.adopt(plan.Settings)
	d.progress.begin("Reading the Applications")
	d.chart.Auth.Password = os.Getenv(envPassword)
	pipeline, pipelineErr := d.pipeline()
	fetcher, fetcherErr := d.newFetcher(&argocd.Application{}, func(argocd.Source) bool { return false })
	helmVersion, helmErr := d.fallbackHelm()
	if err := cmp.Or(pipelineErr, fetcherErr, helmErr); err != nil {
		return "", nil, err
	}
	// Other people write the Applications, and no AppProject admits such a file.
	fetcher.FilesByURL = false
	previewer := &preview.Previewer{
		Loader:  reposerver.Loader{Pipeline: pipeline, Fetcher: fetcher, HelmVersion: helmVersion},
		Cluster: pipeline.Cluster, RemoteSchemas: plan.Settings["allow_remote_schemas"] == true, EitherHelm: true,
		Progress: func(number, all int) { d.progress.begin(fmt.Sprintf("Rendering Application %d of %d", number, all)) },
	}
	previewer.Loader.Pipeline.Cluster = nil
	watcher := &verdict.Watcher{Client: pipeline.Cluster, Scope: d.scope, Loader: &previewer.Loader}
	policy := preview.Policy{Mode: values.TextAt(plan.Settings, "argocd", "preview"), Except: d.except}
	if d.enforce {
		policy.Mode = preview.Enforce
	}
	r, err := report.Run{Previewer: previewer, Watcher: watcher, Policy: policy}.Report(ctx, plan)
	if err != nil {
		return "", nil, err
	}
	d.failures = r.Failures
	r.Notes = append(r.Notes, notes...)
	switch d.format {
	case "json":
		return toJSON(r, "  ") + "\n", nil, nil
	case "markdown":
		return r.Markdown(), nil, nil
	default:
		return r.Text(term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"), nil, nil
	}
}

// adopt takes from the provider block what no flag has said. A plan holds its arguments only where they are constants.
func (d *diffFlags) adopt(settings values.Tree) (notes []string) {
	argoCD, _ := settings["argocd"].(values.Tree)
	if !d.given("values-namespace") {
		d.scope.ValuesNamespace = cmp.Or(values.TextAt(settings, "values_namespace"), d.scope.ValuesNamespace)
	}
	if !d.given("argocd-namespace") {
		d.scope.Namespace = cmp.Or(values.TextAt(argoCD, "namespace"), d.scope.Namespace)
	}
	d.scope.ApplicationNamespaces = append(d.scope.ApplicationNamespaces, values.Texts(argoCD["application_namespaces"])...)
	d.except = append(d.except, values.Texts(argoCD["preview_except"])...)
	planned, _ := chart.ParseHelmVersion(fmt.Sprint(settings["helm_version"]))
	d.helmVersion = cmp.Or(d.helmVersion, planned)
	for name, flag := range map[string]string{"argocd": "argocd-namespace", "values_namespace": "values-namespace", "helm_version": "helm-version"} {
		if settings[name] == (source.Unknown{}) && !d.given(flag) {
			notes = append(notes, fmt.Sprintf("The provider's %s is no constant, so the plan does not hold it and defaults were taken. Give --%s.", name, flag))
		}
	}
	return slices.Sorted(slices.Values(notes))
}
