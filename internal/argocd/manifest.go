package argocd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Jobs reads an Application's manifest, and returns a Job for each source that
// names the plugin. A Git source's path is taken in the checkout at root.
func Jobs(manifest []byte, root string) ([]Job, error) {
	app, err := parseApplication(manifest)
	if err != nil {
		return nil, err
	}
	var jobs []Job
	for _, s := range app.pluginSources() {
		job := Job{App: app.Metadata.Name, Project: cmp.Or(app.Spec.Project, "default"), Destination: app.Spec.Destination.Namespace, Chart: s.chart(root)}
		if job.Parameters, err = decodeParameters(s.plugin.Parameters); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(s.plugin.Parameters, func(p parameter) bool { return p.Name == sourcesParameter })
		at := values.Location{Text: manifest, Path: s.path}
		source.Locate(job.Sources, at.Below(values.Key("plugin"), values.Key("parameters"), values.Index(i), values.Key("string")))
		jobs = append(jobs, job)
	}
	if len(jobs) == 0 {
		return nil, fmt.Errorf("no source has a plugin named %s whose parameters are all strings or lists of strings", pluginName)
	}
	return jobs, nil
}

func parseApplication(manifest []byte) (*application, error) {
	docs, err := values.Documents(manifest)
	if err != nil {
		return nil, err
	}
	var found []values.Tree
	for _, doc := range docs {
		if tree, ok := doc.(values.Tree); ok && tree["kind"] == "Application" {
			found = append(found, tree)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("it holds %d objects of kind Application, but must hold one", len(found))
	}
	text, err := json.Marshal(found[0])
	if err != nil {
		return nil, err
	}
	app := &application{}
	var mistyped *json.UnmarshalTypeError
	if err = json.Unmarshal(text, app); errors.As(err, &mistyped) {
		return nil, fmt.Errorf("%s has the wrong type; quote it if it is meant as a string", mistyped.Field)
	}
	return app, err
}

func (s appSource) chart(root string) fetch.Ref {
	switch {
	case s.Chart != "" && !strings.Contains(s.RepoURL, "://"):
		return fetch.Ref{Chart: s.Chart, Repository: "oci://" + s.RepoURL, Version: s.TargetRevision}
	case s.Chart != "":
		return fetch.Ref{Chart: s.Chart, Repository: s.RepoURL, Version: s.TargetRevision}
	case strings.HasPrefix(s.RepoURL, "oci://"):
		return fetch.Ref{Chart: s.RepoURL, Version: s.TargetRevision}
	default:
		return fetch.Ref{Chart: filepath.Join(root, s.Path), Root: root}
	}
}
