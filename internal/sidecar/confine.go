package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Confine returns p with only the objects that are granted to project in reach.
func Confine(p render.Pipeline, project string) (render.Pipeline, error) {
	if project == "" {
		return p, errors.New("the Application's project is not known, so nothing can be granted to it. The plugin needs Argo CD 3.0 or later")
	}
	p.Resolver.Objects = argocd.GrantedTo(project, p.Resolver.Objects)
	return p, nil
}

// Options gives what Argo CD's own Helm source would use for a chart of the
// Application app, given its expanded settings. File sources are confined to the chart or its Git repository.
func Options(settings argocd.Plugin, ref fetch.Ref, app, destination string) (render.Options, error) {
	o, err := settings.Options()
	o.Chart = ref
	o.Chart.BuildDependencies = true
	o.ReleaseName = cmp.Or(o.ReleaseName, app)
	o.Namespace = cmp.Or(o.Namespace, destination)
	o.KubeVersion = argocd.PlainKubeVersion(o.KubeVersion)
	o.FilesBesideChart = true
	o.OnlyTheseAPIs = len(o.APIVersions) > 0
	o.CheckObjects = true
	o.ForArgoCD = true
	return o, err
}

// refuseOverrides stops a chart from choosing its own parameters: Argo CD lets
// a .argocd-source file replace the Application's, and even switch the plugin on.
func refuseOverrides(ref fetch.Ref) error {
	entries, err := os.ReadDir(ref.Chart)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if match, _ := path.Match(".argocd-source*.yaml", entry.Name()); !match || entry.IsDir() {
			continue
		}
		tree, err := readYAML(ref, entry.Name())
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name(), err)
		}
		for key := range tree {
			// Argo CD's JSON decoder ignores case.
			if strings.EqualFold(key, "plugin") {
				return fmt.Errorf("%s sets plugin, which replaces the Application's own parameters. "+
					"Remove it, or have the operator set %s", entry.Name(), envSourceOverrides)
			}
		}
	}
	return nil
}

func readYAML(ref fetch.Ref, name string) (values.Tree, error) {
	file, err := render.Options{Chart: ref}.OpenBesideChart(nil, name)
	if err != nil {
		return nil, err
	}
	text, err := values.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return values.Parse(text)
}
