package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
)

type render struct {
	inputs
	// overrides win over an Application's parameters.
	overrides argocd.Parameters
	request   chart.Request
}

func (p program) renderCommand() *cobra.Command {
	r := &render{inputs: inputs{program: p}}
	cmd := &cobra.Command{
		Use:   "render (CHART [--sources FILE] | --application FILE)",
		Short: "Print the manifests, as the Argo CD plugin would give them",
		Long: "Print the manifests, as the Argo CD plugin would give them. They include rendered Secrets.\n" +
			"CHART is a folder, an archive, a URL, an oci:// reference or a name in --repo.",
		Example: "  helmbridge render ./charts/shop --sources sources.yaml\n  helmbridge render --application apps/shop.yaml",
		Args: func(_ *cobra.Command, args []string) error {
			_, err := r.takeChart(args, 0)
			return err
		},
		RunE: work(r.run),
	}
	r.register(cmd)
	f := cmd.Flags()
	f.StringVar(&r.overrides.ReleaseName, "name", "", "release name (default: the Application's, or release-name)")
	f.StringVarP(&r.overrides.Namespace, "namespace", "n", "", "release namespace (default: the Application's destination, or default)")
	f.BoolVar(&r.overrides.SkipCRDs, "skip-crds", false, "leave out the chart's crds/")
	f.BoolVar(&r.overrides.SkipTests, "skip-tests", false, "leave out test hooks")
	f.BoolVar(&r.overrides.SkipSchemaValidation, "skip-schema-validation", false, "do not check the values against values.schema.json")
	f.BoolVar(&r.overrides.AllowEmpty, "allow-empty", false, "accept a render without objects")
	f.StringVar(&r.request.KubeVersion, "kube-version", "", "Kubernetes `version` (default: the cluster's, if there is a kubeconfig)")
	f.StringSliceVar(&r.request.APIVersions, "api-versions", nil, "additions to .Capabilities.APIVersions")
	f.BoolVar(&r.request.RemoteSchemas, "allow-remote-schemas", false, "let values.schema.json refer to http and https URLs")
	f.BoolVar(&r.request.Lint, "lint", false, "warn of unknown keys, and of fields that differ between two renders")
	return cmd
}

func (r *render) run(ctx context.Context, _ []string) (output string, warnings []string, err error) {
	r.renderer.Warm()
	cluster := r.cluster()
	all, err := r.load(ctx, cluster)
	if err != nil {
		return "", nil, err
	}
	req := r.request
	if req.KubeVersion, req.APIVersions, err = cluster.Versions(req.KubeVersion, req.APIVersions); err != nil {
		return "", nil, fmt.Errorf("without --kube-version, the cluster is asked for its version: %w", err)
	}
	var manifests strings.Builder
	for _, l := range all {
		p, o := &l.job.Parameters, r.overrides
		p.ReleaseName, p.Namespace = cmp.Or(o.ReleaseName, p.ReleaseName), cmp.Or(o.Namespace, p.Namespace)
		p.SkipCRDs, p.SkipTests = o.SkipCRDs || p.SkipCRDs, o.SkipTests || p.SkipTests
		p.SkipSchemaValidation, p.AllowEmpty = o.SkipSchemaValidation || p.SkipSchemaValidation, o.AllowEmpty || p.AllowEmpty
		req.Chart = l.chart
		result, err := l.job.Render(ctx, r.renderer, l.resolved, req)
		if err != nil {
			return "", nil, err
		}
		manifests.WriteString(result.Manifest)
		warnings = append(warnings, result.Warnings...)
	}
	return manifests.String(), warnings, nil
}
