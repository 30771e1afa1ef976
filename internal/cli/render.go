package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dario.cat/mergo"
	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
)

type renderFlags struct {
	inputs
	// options win over an Application's parameters.
	options render.Options
	patches string
	strict  bool
}

func (p program) renderCommand() *cobra.Command {
	r := &renderFlags{inputs: inputs{sourceFlags: sourceFlags{program: p}}}
	cmd := &cobra.Command{
		Use:   "render (CHART [--sources FILE] | --application FILE | --app NAME)",
		Short: "Print the manifests, as Argo CD would get them",
		Long: "Print the manifests, as Argo CD would get them. They include rendered Secrets.\n" +
			"CHART is a folder, an archive, a URL, an oci:// reference or a name in --repo.",
		Example: "  helmbridge render ./charts/shop --sources sources.yaml\n" +
			"  helmbridge render --application apps/shop.yaml\n" +
			"  helmbridge render --app shop --strict",
		Args: func(_ *cobra.Command, args []string) error {
			_, err := r.takeChart(args, 0)
			return err
		},
		RunE: p.work(r.run),
	}
	r.register(cmd)
	f := cmd.Flags()
	f.StringVar(&r.options.ReleaseName, "name", "", "release name (default: the Application's, or release-name)")
	f.StringVarP(&r.options.Namespace, "namespace", "n", "", "release namespace (default: the Application's destination, or default)")
	f.BoolVar(&r.options.SkipCRDs, "skip-crds", false, "leave out the chart's crds/")
	f.BoolVar(&r.options.SkipTests, "skip-tests", false, "leave out test hooks")
	f.BoolVar(&r.options.SkipSchemaValidation, "skip-schema-validation", false, "do not check the values against values.schema.json")
	f.BoolVar(&r.options.AllowEmpty, "allow-empty", false, "accept a render without objects")
	f.StringVar(&r.options.KubeVersion, "kube-version", "", "Kubernetes `version` (default: the cluster's, if there is a kubeconfig)")
	f.StringSliceVar(&r.options.APIVersions, "api-versions", nil, "additions to .Capabilities.APIVersions")
	f.BoolVar(&r.options.RemoteSchemas, "allow-remote-schemas", false, "let values.schema.json refer to http and https URLs")
	f.BoolVar(&r.options.Lint, "lint", false, "warn of unknown keys, and of fields that differ between two renders")
	f.BoolVar(&r.strict, "strict", false, "lint, and fail if there is any finding")
	f.StringVar(&r.patches, "patches", "", "`file` with kustomize's list of patches, applied after an Application's own")
	f.DurationVar(&r.options.Limits.Timeout, "timeout", render.ArgoCDTimeout, "how long one render may take")
	return cmd
}

func (r *renderFlags) run(ctx context.Context, _ []string) (output string, warnings []string, err error) {
	r.renderer.Warm()
	patches, err := r.readPatches()
	if err != nil {
		return "", nil, err
	}
	all, err := r.load(ctx)
	if err != nil {
		return "", nil, err
	}
	warnings = all.unreachable
	var manifests strings.Builder
	for _, in := range all.inputs {
		r.progress.begin("Rendering " + in.Chart.Name)
		if err := r.applyFlags(ctx, in, all.pipeline.Cluster); err != nil {
			return "", nil, err
		}
		in.Options.Patches = append(in.Options.Patches, patches...)
		result, err := all.pipeline.Render(ctx, in)
		if render.FailedStep(err) == render.AskingVersion {
			err = versionError(err)
		}
		if errors.Is(err, chart.ErrTimeLimit) {
			err = fmt.Errorf("%w with --timeout", err)
		}
		if err != nil {
			return "", nil, err
		}
		manifests.WriteString(result.Manifest)
		warnings = append(warnings, result.Warnings...)
	}
	if r.strict && len(warnings) > 0 {
		return "", nil, fmt.Errorf("--strict allows none of these findings:\n- %s", strings.Join(warnings, "\n- "))
	}
	return manifests.String(), append(all.skipped, warnings...), nil
}

func (r *renderFlags) applyFlags(ctx context.Context, in *render.Input, cluster *kube.Client) error {
	if r.application.given() && r.options.KubeVersion == "" {
		version, apis, err := cluster.Versions(ctx, "", nil)
		if err != nil {
			return versionError(err)
		}
		reposerver.UseCluster(in, version, apis)
	}
	flags := r.options
	flags.Lint = flags.Lint || r.strict
	flags.APIVersions = slices.Concat(in.Options.APIVersions, flags.APIVersions)
	// Flags that were left out have zero values, which override nothing.
	return mergo.Merge(&in.Options, flags, mergo.WithOverride)
}

func versionError(err error) error {
	return fmt.Errorf("without --kube-version, the cluster is asked for its version: %w", err)
}

func (r *renderFlags) readPatches() ([]patch.Patch, error) {
	if r.patches == "" {
		return nil, nil
	}
	text, err := os.ReadFile(r.patches)
	if err != nil {
		return nil, err
	}
	return patch.Parse(filepath.Base(r.patches), text)
}
