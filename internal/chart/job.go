package chart

import (
	"errors"
	"fmt"
	"log"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/lint"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/manifest"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/schema"
)

// job is one run of Helm, or the evaluation of an ApplicationSet. Its methods run in a worker process.
type job struct {
	Options
	lint.Input
	// Identify asks for the identity of each object.
	Identify bool
	// Set is an appset.Input as JSON. With it, no other field counts.
	Set []byte

	engine   helm.Engine
	ask      func(question) ([]byte, error)
	findings []lint.Finding
}

// outcome is a manifest or a fault, with findings in either case.
type outcome struct {
	// manifest travels beside the outcome, as the job's output.
	manifest string
	Notes    string
	Objects  []manifest.Object
	Fault    *helm.Fault
	Findings []lint.Finding
}

// runJob does what `helm template` does.
func runJob(j *job, files []helm.File, ask func(question) ([]byte, error)) (*outcome, string) {
	if j.Set != nil {
		return evaluateSet(j.Set)
	}
	logged := &lint.HelmLog{}
	log.SetFlags(0)
	log.SetOutput(logged)
	j.ask = ask
	out, err := j.render(files)
	if fault, ok := errors.AsType[*helm.Fault](err); ok {
		out = &outcome{Fault: fault}
	} else if err != nil {
		out = &outcome{Fault: &helm.Fault{Summary: err.Error()}}
	}
	out.Findings = append(j.findings, logged.Findings(j.Values)...)
	return out, out.manifest
}

// render returns a *helm.Fault for every error whose text may hold a value.
func (j *job) render(files []helm.File) (*outcome, error) {
	extra, err := manifest.Extra(j.ExtraManifests)
	if err != nil {
		return nil, err
	}
	j.engine = j.HelmVersion.engine()
	loaded, err := j.engine.Load(files)
	if err != nil {
		return nil, err
	}
	c := loaded.Describe()
	if err := c.CheckInstallable(); err != nil {
		return nil, err
	}
	j.findings = lint.Check(c, j.Input)
	prepared, err := j.prepare(loaded)
	if err != nil {
		return nil, err
	}
	c = loaded.Describe()
	if err := j.validate(c, prepared); err != nil {
		return nil, err
	}
	outputs, err := prepared.Execute()
	if err != nil {
		return nil, helm.TemplateFault(c, err)
	}
	text, err := j.assemble(outputs, prepared.CRDs, extra)
	if err != nil {
		return nil, err
	}
	return &outcome{manifest: text, Notes: outputs[c.Name+"/templates/"+manifest.NotesFile], Objects: manifest.Objects(text, j.Identify)}, nil
}

func (j *job) prepare(loaded helm.Loaded) (*helm.Prepared, error) {
	if j.engine.ValidateReleaseName(j.ReleaseName) != nil {
		const rule = `use at most 53 lower-case letters, digits, "-" and ".", with a letter or digit at each end`
		return nil, fmt.Errorf("the release name %q is not valid; %s", j.ReleaseName, rule)
	}
	set, err := helm.Convert(j.Values, j.Integers)
	if err != nil {
		return nil, err
	}
	release := helm.Release{Name: j.ReleaseName, Namespace: j.Namespace, Revision: 1, IsInstall: !j.IsUpgrade, IsUpgrade: j.IsUpgrade}
	lookup := helm.LookupClient{Find: func(q helm.Query) ([]byte, error) { return j.ask(question{Lookup: q}) }}
	prepared, err := loaded.Prepare(set, release, helm.Cluster{KubeVersion: j.KubeVersion, APIVersions: j.APIVersions, Lookup: lookup})
	if errors.Is(err, helm.ErrKubeVersion) {
		return nil, fmt.Errorf("%q is %w", j.KubeVersion, err)
	}
	return prepared, err
}

// validate checks what the chart demands of the values and of Kubernetes.
func (j *job) validate(c *helm.Chart, prepared *helm.Prepared) error {
	if !j.SkipSchemaValidation {
		download := func(address string) ([]byte, error) { return j.ask(question{SchemaURL: address}) }
		if err := schema.Check(c, prepared.Values, download); err != nil {
			return err
		}
	}
	if c.KubeVersion != "" && !helm.InRange(prepared.KubeVersion, c.KubeVersion) {
		return fmt.Errorf("it needs Kubernetes %s, and the render is for %s; set kube_version, or use another version of the chart",
			c.KubeVersion, prepared.KubeVersion)
	}
	return nil
}

// assemble makes the manifest of the templates' outputs.
func (j *job) assemble(outputs map[string]string, crds []helm.File, extra string) (string, error) {
	// The size is checked first as well, to save parsing what would be refused.
	size := 0
	for _, text := range outputs {
		size += len(text)
	}
	if err := j.Limits.CheckOutput(size); err != nil {
		return "", err
	}
	if j.SkipCRDs {
		crds = nil
	}
	text, warnings, err := manifest.Layout(j.engine, outputs, crds, j.SkipTests)
	if err != nil {
		return "", err
	}
	for _, warning := range warnings {
		j.findings = append(j.findings, lint.Finding{Text: warning})
	}
	patched, err := patch.Apply(j.Patches, text, extra)
	if err != nil {
		return "", err
	}
	text, extra = patched[0], patched[1]
	if len(j.ShowOnly) > 0 {
		if text, err = manifest.ShowOnly(j.engine, text, j.ShowOnly); err != nil {
			return "", err
		}
	}
	return text + extra, j.Limits.CheckOutput(len(text) + len(extra))
}
