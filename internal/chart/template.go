package chart

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"

	helm "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// runJob does in a worker what `helm template` does.
func runJob(j *job, ask asker) *outcome {
	logged := &helmLog{}
	log.SetFlags(0)
	log.SetOutput(logged)
	out := &outcome{}
	err := j.render(out, ask)
	out.Findings = append(out.Findings, logged.findings(j.Values)...)
	if err == nil {
		return out
	}
	f, ok := errors.AsType[*fault](err)
	if !ok {
		f = &fault{Summary: err.Error()}
	}
	return &outcome{Fault: f, Findings: out.Findings}
}

// render returns a *fault for every error whose text may hold a value.
func (j *job) render(out *outcome, ask asker) error {
	extra, err := extraManifests(j.ExtraManifests)
	if err != nil {
		return err
	}
	c, err := load(j.files)
	if err != nil {
		return err
	}
	if err := checkInstallable(c); err != nil {
		return err
	}
	out.Findings = nullHoles(j.Values, defaultValues(c), nil)
	if c.Metadata.Deprecated {
		out.Findings = append(out.Findings, finding{Text: "its authors have marked it as deprecated"})
	}
	if j.Lint {
		out.Findings = append(out.Findings, unknownKeys(c, j.Values)...)
	}
	scope, err := j.scope(c, ask)
	if err != nil {
		return err
	}
	var files map[string]string
	if j.Lookup {
		files, err = engine.RenderWithClientProvider(c, scope, lookupClient{ask: ask})
	} else {
		files, err = engine.Render(c, scope)
	}
	if err != nil {
		return templateFault(c, err)
	}
	// Checked early as well, so that the parser is spared what will be refused.
	size := 0
	for _, text := range files {
		size += len(text)
	}
	if err := j.checkOutput(size); err != nil {
		return err
	}
	out.Notes = files[c.Name()+"/templates/"+notesFile]
	manifest, skipped, err := j.manifest(c, files)
	if err != nil {
		return err
	}
	out.manifest, out.Findings = manifest+extra, append(out.Findings, skipped...)
	if err := j.checkOutput(len(out.manifest)); err != nil {
		return err
	}
	out.Objects = findObjects(out.manifest, j.Identify)
	return nil
}

func (j *job) checkOutput(size int) error {
	if int64(size) > j.Limits.Output {
		return fmt.Errorf("the render passed the output limit of %s; look for a template that loops", byteSize(j.Limits.Output))
	}
	return nil
}

// scope drops the disabled subcharts of c and builds what templates see as ".".
func (j *job) scope(c *helm.Chart, ask asker) (chartutil.Values, error) {
	if chartutil.ValidateReleaseName(j.Name) != nil {
		return nil, fmt.Errorf(`the release name %q is not valid; use at most 53 lower-case letters, digits, "-" and ".", with a letter or digit at each end`, j.Name)
	}
	kube, err := chartutil.ParseKubeVersion(j.KubeVersion)
	if err != nil {
		return nil, fmt.Errorf("%q is not a Kubernetes version; write it as 1.34 or v1.34.2", j.KubeVersion)
	}
	capabilities := &chartutil.Capabilities{
		KubeVersion: *kube,
		APIVersions: slices.Concat(chartutil.DefaultVersionSet, j.APIVersions),
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	converted, err := helmValue(j.Values, nil)
	if err != nil {
		return nil, err
	}
	set, _ := converted.(values.Tree)
	if err := chartutil.ProcessDependenciesWithMerge(c, set); err != nil {
		return nil, mergeError(err)
	}
	release := chartutil.ReleaseOptions{Name: j.Name, Namespace: j.Namespace, Revision: 1, IsInstall: !j.IsUpgrade, IsUpgrade: j.IsUpgrade}
	// Helm's own validation would read any file or URL that a schema names.
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(c, set, release, capabilities, true)
	if err != nil {
		return nil, mergeError(err)
	}
	if !j.SkipSchemaValidation {
		if !j.RemoteSchemas {
			ask = nil
		}
		coalesced := scope["Values"].(chartutil.Values) //nolint:forcetypeassert // better to crash than to check nothing
		if err := checkSchemas(c, coalesced, ask); err != nil {
			return nil, err
		}
	}
	if want := c.Metadata.KubeVersion; want != "" && !chartutil.IsCompatibleRange(want, kube.Version) {
		return nil, fmt.Errorf("it needs Kubernetes %s, and the render is for %s; set kube_version, or use another version of the chart", want, kube.Version)
	}
	return scope, nil
}

// helmValue copies v as Helm would have read it from a file. It also restores
// the empty lists and maps that gob delivers as nil.
func helmValue(v any, p values.Path) (any, error) {
	var err error
	switch v := v.(type) {
	case json.Number:
		f, err := v.Float64()
		if err != nil {
			return nil, fmt.Errorf("%s is a number outside Helm's range; quote it", p)
		}
		return f, nil
	case values.Tree:
		tree := make(values.Tree, len(v))
		for key, item := range v {
			if tree[key], err = helmValue(item, append(p, values.Key(key))); err != nil {
				return nil, err
			}
		}
		return tree, nil
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = helmValue(item, append(p, values.Index(i))); err != nil {
				return nil, err
			}
		}
		return list, nil
	default:
		return v, nil
	}
}

var typeMismatch = regexp.MustCompile(`^type mismatch on ([^:]+):`)

// mergeError restates Helm's error, which prints the offending value.
func mergeError(err error) error {
	if match := typeMismatch.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("the values of the subchart %s must be a map", match[1])
	}
	return &fault{Summary: "the values cannot be merged with the chart's defaults", Detail: strings.TrimSpace(err.Error())}
}
