package argocd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// MaxEmbedded bounds the values inside an Application, which stores about 15
// copies of its source, and inside a cluster annotation.
const MaxEmbedded = 64 << 10

// Definition is an Application as Terraform declares it.
type Definition struct {
	Project     string
	Destination Destination
	// Chart or Path is set.
	Repository, Chart, Path, Version string
	// Native resolves the sources into Argo CD's own Helm source, instead of naming them to the plugin.
	Native bool
	Parameters
	// Extra is merged over the spec as it stands.
	Extra values.Tree
}

// Destination names a cluster by Server or Name; with neither it is Argo CD's own.
type Destination struct{ Server, Name, Namespace string }

// Check refuses what can be told without reading a source.
func (d Definition) Check() error {
	for _, s := range d.Sources {
		if d.Native && s.Secret() {
			return fmt.Errorf(`%s is secret, and native delivery would write it into the Application in plain text. Use delivery = "plugin", or give the chart the name of an existing Secret`, s.Position)
		}
	}
	if d.Native && len(d.ExtraManifests) > 0 {
		return errors.New(`extra_manifests needs delivery = "plugin"`)
	}
	reserved := []string{"sources", "source.helm", "source.plugin.name", "source.plugin.parameters"}
	if d.Native {
		reserved = []string{"sources", "source.plugin", "source.helm.values", "source.helm.valuesObject"}
	}
	extra := withoutNulls(d.Extra)
	for _, path := range reserved {
		if values.Has(extra, fieldPath(path)) {
			return fmt.Errorf("spec sets %s, which would displace values_sources with this delivery", path)
		}
	}
	return nil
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
	options := withoutZero(values.Tree{
		"releaseName": d.ReleaseName, "skipCrds": d.SkipCRDs, "skipTests": d.SkipTests, "skipSchemaValidation": d.SkipSchemaValidation,
	})
	var text []byte
	if d.Native {
		var resolved *source.Result
		if resolved, err = resolver.Resolve(ctx, d.Sources); err != nil {
			return nil, nil, err
		}
		text, err = values.Encode(resolved.Tree())
		options["values"], src["helm"], warnings = string(text), options, resolved.Warnings
	} else {
		text, err = source.Encode(d.Sources)
		options[sourcesParameter] = string(text)
		src["plugin"] = values.Tree{"name": pluginName, "parameters": d.parameters(options)}
	}
	if err != nil {
		return nil, nil, err
	}
	if err := checkEmbedded(len(text) + len(strings.Join(d.ExtraManifests, ""))); err != nil {
		return nil, nil, err
	}
	if d.Destination.Server == "" && d.Destination.Name == "" {
		d.Destination.Server = "https://kubernetes.default.svc"
	}
	return values.Merge(values.Tree{
		"project":     d.Project,
		"destination": withoutZero(values.Tree{"server": d.Destination.Server, "name": d.Destination.Name, "namespace": d.Destination.Namespace}),
		"source":      src,
	}, withoutNulls(d.Extra)), warnings, nil
}

func (d Definition) parameters(options values.Tree) []any {
	var list []any
	for _, name := range slices.Sorted(maps.Keys(options)) {
		list = append(list, values.Tree{"name": name, "string": fmt.Sprint(options[name])})
	}
	if len(d.ExtraManifests) > 0 {
		manifests := make([]any, len(d.ExtraManifests))
		for i, m := range d.ExtraManifests {
			manifests[i] = m
		}
		list = append(list, values.Tree{"name": "extraManifests", "array": manifests})
	}
	return list
}

// withoutNulls makes a null mean "not set", as it does elsewhere in HCL. Merged, it would erase what we set there.
func withoutNulls(t values.Tree) values.Tree {
	out := make(values.Tree, len(t))
	for key, v := range t {
		if v != nil {
			out[key] = withoutNullsBelow(v)
		}
	}
	return out
}

func withoutNullsBelow(v any) any {
	switch v := v.(type) {
	case values.Tree:
		return withoutNulls(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = withoutNullsBelow(item)
		}
		return list
	default:
		return v
	}
}

func withoutZero(t values.Tree) values.Tree {
	maps.DeleteFunc(t, func(_ string, v any) bool { return v == "" || v == false })
	return t
}

func checkEmbedded(size int) error {
	if size > MaxEmbedded {
		return fmt.Errorf("the values take %d bytes, over the limit of 64 KiB inside an Application or an annotation. Publish them with helmbridge_config_map and use the plugin", size)
	}
	return nil
}
