package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
)

type templateModel struct {
	valuesModel

	Chart            types.String `tfsdk:"chart"`
	Repository       types.String `tfsdk:"repository"`
	Version          types.String `tfsdk:"version"`
	Devel            types.Bool   `tfsdk:"devel"`
	Username         types.String `tfsdk:"repository_username"`
	Password         types.String `tfsdk:"repository_password"`
	CAFile           types.String `tfsdk:"repository_ca_file"`
	CertFile         types.String `tfsdk:"repository_cert_file"`
	KeyFile          types.String `tfsdk:"repository_key_file"`
	PassCredentials  types.Bool   `tfsdk:"pass_credentials"`
	Verify           types.Bool   `tfsdk:"verify"`
	Keyring          types.String `tfsdk:"keyring"`
	SkipDigestCheck  types.Bool   `tfsdk:"skip_digest_check"`
	DependencyUpdate types.Bool   `tfsdk:"dependency_update"`

	Name                 types.String  `tfsdk:"name"`
	Namespace            types.String  `tfsdk:"namespace"`
	IncludeCRDs          types.Bool    `tfsdk:"include_crds"`
	IsUpgrade            types.Bool    `tfsdk:"is_upgrade"`
	ShowOnly             []string      `tfsdk:"show_only"`
	Timeout              types.Int64   `tfsdk:"timeout"`
	EnableLookup         types.Bool    `tfsdk:"enable_lookup"`
	Lint                 types.Bool    `tfsdk:"lint"`
	HelmVersion          types.String  `tfsdk:"helm_version"`
	KubeVersion          types.String  `tfsdk:"kube_version"`
	APIVersions          []string      `tfsdk:"api_versions"`
	SkipTests            types.Bool    `tfsdk:"skip_tests"`
	SkipSchemaValidation types.Bool    `tfsdk:"skip_schema_validation"`
	ExtraManifests       []string      `tfsdk:"extra_manifests"`
	Patches              types.Dynamic `tfsdk:"patches"`

	Manifest     types.String      `tfsdk:"manifest"`
	Objects      map[string]string `tfsdk:"objects"`
	ObjectIDs    []string          `tfsdk:"object_ids"`
	Notes        types.String      `tfsdk:"notes"`
	ChartVersion types.String      `tfsdk:"chart_version"`
	ChartDigest  types.String      `tfsdk:"chart_digest"`
}

func templateQuery() query {
	attributes := map[string]schema.Attribute{
		"name":      schema.StringAttribute{Required: true, MarkdownDescription: "The release name."},
		"namespace": optionalText("The release namespace; `default` by default."),
		"chart": schema.StringAttribute{
			Required: true,
			MarkdownDescription: "A name in `repository`; or, without one, a folder, an archive, an archive's URL " +
				"or an `oci://` reference with an optional tag or digest.",
		},
		"repository":           optionalText("The URL of a classic repository, or an `oci://` path."),
		"version":              optionalText("A version or a range; the newest release by default."),
		"devel":                optionalFlag("Without `version`, consider pre-releases too."),
		"repository_username":  optionalText("User name for the repository or registry."),
		"repository_password":  optionalSecret("Its password. A data source stores it; the provider's `repositories` and `registries` do not."),
		"repository_ca_file":   optionalText("A file of certificates that the repository's must be signed by."),
		"repository_cert_file": optionalText("A client certificate file."),
		"repository_key_file":  optionalText("The client certificate's key file."),
		"pass_credentials":     optionalFlag("Also send the login to other hosts that an index or a redirect names."),
		"verify":               optionalFlag("Demand a provenance file signed by a key in `keyring`."),
		"skip_digest_check":    optionalFlag("Accept a chart or a dependency whose digest differs from the one in a classic repository's index."),
		"keyring":              optionalText("The public keys for `verify`; GnuPG's `pubring.gpg` by default."),
		"dependency_update":    optionalFlag("Fetch missing subcharts, at the versions in `Chart.lock`. Nothing is written into the chart."),
		"include_crds":         optionalFlag("Include the chart's `crds/`; true by default, as in Argo CD."),
		"is_upgrade":           optionalFlag("Set `.Release.IsUpgrade` instead of `.Release.IsInstall`."),
		"show_only": optionalList("Keep only the output of these templates, such as `templates/deployment.yaml`. Globs work.",
			listvalidator.NoNullValues()),
		"timeout":       optionalSeconds("Seconds that the render may take; 60 by default."),
		"enable_lookup": optionalFlag("Let the chart's `lookup` read the configured cluster, with the provider's permissions."),
		"lint":          optionalFlag("Warn of keys that the chart does not know, and of fields that differ between two renders."),

		"manifest": schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: "What `helm template` prints."},
		"objects": schema.MapAttribute{
			Computed: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "Each object's YAML, by its entry in `object_ids`.",
		},
		"object_ids": schema.ListAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "A unique id for each object, in Helm's order. `toset` of it feeds `for_each` when the sources are known at plan.",
		},
		"notes":         schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: "The rendered `NOTES.txt`."},
		"chart_version": schema.StringAttribute{Computed: true, MarkdownDescription: "The version that was rendered."},
		"chart_digest":  schema.StringAttribute{Computed: true, MarkdownDescription: "The SHA-256 of the chart's archive or, for a folder, of its files."},
	}
	maps.Copy(attributes, valuesAttributes(false))
	maps.Copy(attributes, renderAttributes(map[string]string{
		"kube_version": "Without it, version and API versions come from the configured cluster; with no cluster, the version is that of the client library.",
	}))
	return query{
		name:       typeName + "_template",
		doc:        "Renders a Helm chart from an ordered list of values sources, as `helm template` does.",
		attributes: attributes,
		run: func(ctx context.Context, diags *diag.Diagnostics, c *clients, config tfsdk.Config) any {
			var m templateModel
			diags.Append(config.Get(ctx, &m)...)
			if !diags.HasError() {
				m.render(ctx, diags, c)
			}
			return m
		},
	}
}

func (m *templateModel) render(ctx context.Context, diags *diag.Diagnostics, c *clients) {
	options, err := m.options(c)
	if err != nil {
		c.reportRender(diags, err)
		return
	}
	in, result, err := c.pipeline.Run(ctx, options)
	if err != nil {
		c.reportRender(diags, err)
		return
	}
	if failed(diags, cannotResolve, m.setValues(ctx, in.Values)) {
		return
	}
	warn(diags, "Chart "+in.Chart.Name, result.Warnings)
	m.Manifest = types.StringValue(result.Manifest)
	m.Notes = types.StringValue(result.Notes)
	m.ChartVersion = types.StringValue(in.Chart.Version)
	m.ChartDigest = types.StringValue(in.Chart.Digest)
	m.Objects = map[string]string{}
	m.ObjectIDs = []string{}
	for _, object := range result.Objects {
		m.Objects[object.ID] = object.Manifest
		m.ObjectIDs = append(m.ObjectIDs, object.ID)
	}
}

func (c *clients) reportRender(diags *diag.Diagnostics, err error) {
	summary := "Cannot render the chart"
	switch render.FailedStep(err) {
	case render.Fetching:
		summary = "Cannot get the chart"
		if c.loginsUnknown {
			err = fmt.Errorf("%w\n\nA login may be missing: %w", err, errUnknown)
		}
	case render.Resolving:
		summary = cannotResolve
	case render.AskingVersion:
		err = fmt.Errorf("without kube_version, the cluster is asked for its version: %w", err)
	}
	failed(diags, summary, err)
}

func (m *templateModel) ref() fetch.Ref {
	return fetch.Ref{
		Chart: m.Chart.ValueString(), Repository: m.Repository.ValueString(), Version: m.Version.ValueString(), Devel: m.Devel.ValueBool(),
		Verify: m.Verify.ValueBool(), Keyring: m.Keyring.ValueString(), BuildDependencies: m.DependencyUpdate.ValueBool(),
		SkipDigestCheck: m.SkipDigestCheck.ValueBool(),
		Auth: fetch.Auth{
			Username: m.Username.ValueString(), Password: m.Password.ValueString(), PassCredentials: m.PassCredentials.ValueBool(),
			CAFile: m.CAFile.ValueString(), CertFile: m.CertFile.ValueString(), KeyFile: m.KeyFile.ValueString(),
		},
	}
}

func (m *templateModel) options(c *clients) (render.Options, error) {
	sources, _, sourcesErr := decodeSources(m.Sources)
	patches, patchesErr := decodePatches(m.Patches)
	version, versionErr := c.helmVersionOr(helmVersionOf(m.HelmVersion))
	return render.Options{Chart: m.ref(), Sources: sources, EnableLookup: m.EnableLookup.ValueBool(), Options: chart.Options{
		HelmVersion:          version,
		ReleaseName:          m.Name.ValueString(),
		Namespace:            m.Namespace.ValueString(),
		KubeVersion:          m.KubeVersion.ValueString(),
		APIVersions:          m.APIVersions,
		ShowOnly:             m.ShowOnly,
		ExtraManifests:       m.ExtraManifests,
		SkipCRDs:             m.IncludeCRDs.Equal(types.BoolValue(false)),
		SkipTests:            m.SkipTests.ValueBool(),
		IsUpgrade:            m.IsUpgrade.ValueBool(),
		SkipSchemaValidation: m.SkipSchemaValidation.ValueBool(),
		RemoteSchemas:        c.remoteSchemas,
		Lint:                 m.Lint.ValueBool(),
		Patches:              patches,
		Limits:               chart.Limits{Timeout: seconds(m.Timeout.ValueInt64())},
	}}, cmp.Or(sourcesErr, patchesErr, versionErr)
}
