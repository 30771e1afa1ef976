package argocd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// renderTimeout leaves time to report before the controller gives up at 60 s.
const renderTimeout = 50 * time.Second

// Job is one source of an Application, to be rendered under the plugin's rules.
type Job struct {
	Parameters
	// App, Project and Destination are the Application's name, project and destination namespace.
	App, Project, Destination string
	// Chart is remote, or a folder in its Root: the Git repository or the unpacked chart.
	Chart fetch.Ref
}

// Load fetches the chart and resolves the sources. It confines resolver to the
// objects granted to the project and to the files of this source.
func (j Job) Load(ctx context.Context, charts *fetch.Client, resolver source.Resolver) (*fetch.Chart, *source.Result, error) {
	if j.Project == "" {
		return nil, nil, errors.New("the Application's project is not known, so nothing can be granted to it. The plugin needs Argo CD 3.0 or later")
	}
	j.Chart.BuildDependencies = true
	c, err := charts.Get(ctx, j.Chart)
	if err != nil {
		return nil, nil, err
	}
	resolver.Objects = projectReader{resolver.Objects, j.Project}
	resolver.Open = func(name string) (io.ReadCloser, error) { return j.open(c, name) }
	resolved, err := resolver.Resolve(ctx, j.Sources)
	return c, resolved, err
}

// Render gives what Argo CD's own Helm source would. req holds the cluster's
// capabilities and the operator's choices; the rest is filled in.
func (j Job) Render(ctx context.Context, renderer *chart.Renderer, resolved *source.Result, req chart.Request) (*chart.Result, error) {
	req.Name = cmp.Or(j.ReleaseName, j.App)
	req.Namespace = cmp.Or(j.Namespace, j.Destination)
	req.IncludeCRDs, req.SkipTests, req.SkipSchemaValidation = !j.SkipCRDs, j.SkipTests, j.SkipSchemaValidation
	req.ExtraManifests = j.ExtraManifests
	req.Limits.Timeout, req.SkipIDs = renderTimeout, true
	result, err := resolved.Render(ctx, renderer, req)
	if err == nil && !j.AllowEmpty && !deploysSomething(result.Objects) {
		return nil, fmt.Errorf(`chart %s rendered no objects, which would let Argo CD prune the whole Application. If that is meant, set the parameter allowEmpty to "true"`, req.Chart.Name)
	}
	return result, err
}

// deploysSomething is false for documents such as null or an empty List.
func deploysSomething(objects []chart.Object) bool {
	// One object settles it, and the smallest is the quickest to parse.
	bySize := slices.SortedFunc(slices.Values(objects), func(a, b chart.Object) int { return len(a.Manifest) - len(b.Manifest) })
	return slices.ContainsFunc(bySize, func(o chart.Object) bool {
		doc, _ := values.Parse([]byte(o.Manifest))
		kind, _ := doc["kind"].(string)
		items, hasItems := doc["items"]
		list, _ := items.([]any)
		isList := kind == "List" || hasItems && strings.HasSuffix(kind, "List")
		return kind != "" && (!isList || len(list) > 0)
	})
}

var errOutside = errors.New("it is outside this source. A file must be in the Application's own chart or Git repository")

// open reads a file source. As in Argo CD's valueFiles, a leading slash means the repository's root.
func (j Job) open(c *fetch.Chart, name string) (io.ReadCloser, error) {
	if strings.HasPrefix(name, "$") {
		return nil, errors.New("Argo CD gives a plugin no files of other sources. Publish the file as a ConfigMap or Secret, or move it into this source") //nolint:staticcheck // a name
	}
	if j.Chart.Root == "" {
		return openInChart(c, path.Clean(strings.TrimLeft(name, "/")))
	}
	dir, err := filepath.Rel(j.Chart.Root, j.Chart.Chart)
	if err != nil {
		return nil, err
	}
	if path.IsAbs(name) {
		dir = "."
	}
	if name = filepath.Join(dir, name); !filepath.IsLocal(name) {
		return nil, errOutside
	}
	return os.OpenInRoot(j.Chart.Root, name)
}

func openInChart(c *fetch.Chart, name string) (io.ReadCloser, error) {
	if !filepath.IsLocal(name) {
		return nil, errOutside
	}
	for _, file := range c.Files {
		if file.Name == name {
			return io.NopCloser(bytes.NewReader(file.Data)), nil
		}
	}
	return nil, fs.ErrNotExist
}

// refuseOverrides stops a chart from choosing its own parameters: Argo CD lets
// a .argocd-source file replace the Application's, and even switch the plugin on.
func (j Job) refuseOverrides() error {
	entries, err := os.ReadDir(j.Chart.Chart)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if match, _ := path.Match(".argocd-source*.yaml", entry.Name()); !match || entry.IsDir() {
			continue
		}
		tree, err := j.readYAML(entry.Name())
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name(), err)
		}
		for key := range tree {
			// Argo CD's JSON decoder ignores case.
			if strings.EqualFold(key, "plugin") {
				return fmt.Errorf("%s sets plugin, which replaces the Application's own parameters. Remove it, or have the operator set %s", entry.Name(), envSourceOverrides)
			}
		}
	}
	return nil
}

func (j Job) readYAML(name string) (values.Tree, error) {
	file, err := j.open(nil, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, values.MaxSize+1))
	if err != nil {
		return nil, err
	}
	return values.Parse(text)
}
