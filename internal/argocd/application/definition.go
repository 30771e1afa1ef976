package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Definition is an Application as Terraform declares it.
type Definition struct {
	Project     string
	Destination Destination
	// Chart or Path is set.
	Repository, Chart, Path, Version string
	// Native resolves the sources into Argo CD's own Helm source, instead of naming them to the plugin.
	Native bool
	// Detect leaves it to Argo CD to tell what the folder at Path holds, if nothing here is meant for a chart.
	Detect bool
	// Options are those that the plugin has parameters for.
	render.Options
	// Extra is merged over the spec as it stands. A null in it means "not set", as it does elsewhere in HCL.
	Extra values.Tree
}

// Destination names a cluster by Server or Name; with neither it is Argo CD's own.
type Destination struct{ Server, Name, Namespace string }

// FromArguments reads the arguments of a helmbridge_application, but for its sources and its patches. What is unknown counts as not set.
func FromArguments(arguments values.Tree) Definition {
	text := func(path string) string { return values.TextAt(arguments, strings.Split(path, ".")...) }
	d := Definition{
		Project: cmp.Or(text("project"), "default"), Repository: text("repository"), Chart: text("chart"), Path: text("path"), Version: text("version"),
		Destination: Destination{text("destination.server"), text("destination.name"), text("destination.namespace")},
		Native:      text("delivery") == "native", Detect: text("delivery") != "plugin",
	}
	d.Options.Options = chart.Options{
		ReleaseName: text("release_name"), KubeVersion: text("kube_version"), APIVersions: values.Texts(arguments["api_versions"]),
		SkipCRDs: arguments["skip_crds"] == true, SkipTests: arguments["skip_tests"] == true, SkipSchemaValidation: arguments["skip_schema_validation"] == true,
		ExtraManifests: values.Texts(arguments["extra_manifests"]),
	}
	d.Extra, _ = arguments["spec"].(values.Tree)
	d.HelmVersion, _ = chart.ParseHelmVersion(text("helm_version"))
	return d
}

// Check refuses what can be told without reading a source.
func (d Definition) Check() error {
	for _, s := range d.Sources {
		if d.Native && s.Secret() {
			return fmt.Errorf(`%s is secret, and native delivery would write it into the Application in plain text. `+
				`Use delivery = "plugin", or give the chart the name of an existing Secret`, s.Position)
		}
	}
	switch {
	case !d.Native:
	case len(d.ExtraManifests) > 0:
		return errors.New(`extra_manifests needs delivery = "plugin"`)
	case len(d.Patches) > 0:
		return errors.New(`patches needs delivery = "plugin", because Argo CD's own Helm source cannot patch`)
	case d.HelmVersion != 0:
		return errors.New(`helm_version needs delivery = "plugin", because Argo CD's own Helm source uses the Helm that Argo CD ships`)
	}
	reserved := []string{"sources", "source.helm", "source.plugin.name", "source.plugin.parameters"}
	if d.Native {
		reserved = []string{"sources", "source.plugin", "source.helm.values", "source.helm.valuesObject"}
	}
	extra := values.WithoutNulls(d.Extra)
	for _, path := range reserved {
		if values.Has(extra, fieldPath(path)) {
			return fmt.Errorf("spec sets %s, which would displace values_sources with this delivery", path)
		}
	}
	return nil
}

// Plain reports whether the source names neither the plugin nor Helm, as a folder of manifests must.
func (d Definition) Plain() bool {
	parameters, _ := argocd.EncodeParameters(d.Options)
	// The list of sources is always written, even if it is empty.
	noOptions := len(parameters) == 1 && len(d.Sources) == 0
	return d.Detect && d.Path != "" && noOptions && !values.Has(values.WithoutNulls(d.Extra), fieldPath("source.plugin"))
}

// fieldPath splits one of our own dotted field names.
func fieldPath(dotted string) values.Path {
	var p values.Path
	for key := range strings.SplitSeq(dotted, ".") {
		p = append(p, values.Key(key))
	}
	return p
}

// Spec builds the Application's spec. Only native delivery uses resolver, and can give warnings.
func (d Definition) Spec(ctx context.Context, resolver *source.Resolver) (spec values.Tree, warnings []string, err error) {
	if err := d.Check(); err != nil {
		return nil, nil, err
	}
	src := withoutZero(values.Tree{"repoURL": d.Repository, "chart": d.Chart, "path": d.Path, "targetRevision": d.Version})
	if d.Chart != "" {
		// Argo CD spells a Helm registry without the scheme.
		src["repoURL"] = strings.TrimPrefix(d.Repository, "oci://")
	}
	switch {
	case d.Plain():
	case d.Native:
		src["helm"], warnings, err = d.helmSource(ctx, resolver)
	default:
		src["plugin"], err = d.pluginSource()
	}
	if err != nil {
		return nil, nil, err
	}
	if d.Destination.Server == "" && d.Destination.Name == "" {
		d.Destination.Server = argocd.OwnCluster
	}
	return values.Merge(values.Tree{
		"project":     d.Project,
		"destination": withoutZero(values.Tree{"server": d.Destination.Server, "name": d.Destination.Name, "namespace": d.Destination.Namespace}),
		"source":      src,
	}, values.WithoutNulls(d.Extra)), warnings, nil
}

// Fields is the spec with other values in the place of the sources', so it reads none. It is empty if d is invalid.
func (d Definition) Fields(ctx context.Context) values.Tree {
	if len(d.Sources) > 0 {
		d.Sources = []source.Source{{Kind: &source.Inline{}}}
	}
	spec, _, _ := d.Spec(ctx, &source.Resolver{})
	return spec
}

func withoutZero(t values.Tree) values.Tree {
	maps.DeleteFunc(t, func(_ string, v any) bool { return v == "" || v == false })
	return t
}
