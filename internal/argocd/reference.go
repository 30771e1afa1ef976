package argocd

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Route is the way by which an object's content reaches an Application.
type Route string

// The routes.
const (
	// RouteSidecar is an entry in the plugin's values sources.
	RouteSidecar Route = "sidecar"
	// RouteGit is a source whose repository is the object, as helmbridge serve serves it.
	RouteGit Route = "git"
	// RouteGenerator is a Git generator of an ApplicationSet whose repository is the object.
	RouteGenerator Route = "generator"
)

// Reference is a place where an Application names an object.
type Reference struct {
	ID kube.ID
	// Key is the key that is read. On the Git route it is a path, which may hold a
	// glob, or empty if no Helm setting reads a file of the repository.
	Key string
	// Optional is set if the Application renders without the key. On the Git route the object must still exist.
	Optional bool
	Route    Route
	// Source is the index, in Application.Sources, of the source that names the plugin or the repository.
	Source int
	// Reader is the index of the source whose render takes the content.
	Reader int
	// Project needs the grant: the Application's own, or on the Git route the one in the URL.
	Project string
	// UpdatedByTerraform is set where Terraform writes the object's ref into the Application after each change.
	UpdatedByTerraform bool
	// Pinned is set where a source on the Git route names a commit of its own.
	Pinned bool
	// Misspelt is set where the repository's address only resembles the server's.
	Misspelt bool
	// FileFollows is set where a values file that is not published comes later, and so may override the content.
	FileFollows bool
	// At is where in the values the content goes, and AsText is set if it goes there as one string.
	At     values.Path
	AsText bool
}

// References returns all the places where app names an object, whether or not it may read it.
func (s Scope) References(app *Application) []Reference {
	var references []Reference
	for i, src := range app.Sources() {
		references = append(references, s.sidecarReferences(app, i, src)...)
		references = append(references, s.gitReferences(app, i, src)...)
	}
	return references
}

// unknownRevision stands for a source's revision in a variable. An empty one could make a whole list invalid.
const unknownRevision = "revision"

// ValuesSources decodes the list of a source that uses the plugin.
func (s Scope) ValuesSources(app *Application, src Source) ([]source.Source, error) {
	return src.Plugin.Expanded(BuildVariables(app, src, s.Namespace, unknownRevision)).ValuesSources()
}

// sidecarReferences gives nothing for an invalid list: that does not render, and mending it renders anew.
func (s Scope) sidecarReferences(app *Application, index int, src Source) []Reference {
	if !src.UsesPlugin() {
		return nil
	}
	var references []Reference
	sources, _ := s.ValuesSources(app, src)
	for i, entry := range sources {
		if o := entry.Object(); o != nil {
			references = append(references, Reference{
				ID: o.ID(s.ValuesNamespace), Key: o.Key, Optional: entry.Optional,
				Route: RouteSidecar, Source: index, Reader: index, Project: app.Project(),
				UpdatedByTerraform: o.Revision != "" && app.Annotations[ManagedAnnotation] != "",
				At:                 slices.Concat(entry.Under, entry.TargetPath), AsText: entry.TargetPath != nil,
				FileFollows: slices.ContainsFunc(sources[i:], source.Source.IsFile),
			})
		}
	}
	return references
}

func (s Scope) gitReferences(app *Application, index int, src Source) []Reference {
	project, id, served := s.ServedObject(src.RepoURL)
	misspelt := false
	if !served {
		project, id, misspelt = s.resemblesServer(src.RepoURL)
	}
	if !served && !misspelt {
		return nil
	}
	whole := Reference{ID: id, Route: RouteGit, Source: index, Project: project, Pinned: src.Pinned(), Misspelt: misspelt}
	var references []Reference
	add := func(reader int, written string, file Reference) {
		if key, found := strings.CutPrefix(written, "$"+src.Ref+"/"); found && src.Ref != "" {
			// Any revision may stand in the path, which a glob says.
			file.Key = strings.TrimPrefix(path.Clean("/"+Expand(key, BuildVariables(app, app.Sources()[reader], s.Namespace, "*"))), "/")
			file.Reader = reader
			references = append(references, file)
		}
	}
	for i, reader := range app.Sources() {
		if reader.Helm == nil {
			continue
		}
		for position, written := range reader.Helm.ValueFiles {
			file := whole
			file.Optional = reader.Helm.IgnoreMissingValueFiles
			file.FileFollows = slices.ContainsFunc(reader.Helm.ValueFiles[position:], func(later string) bool { return !s.serves(app, later) })
			add(i, written, file)
		}
		for _, parameter := range reader.Helm.FileParameters {
			file := whole
			file.At, _ = values.ParsePath(parameter.Name)
			file.AsText = true
			add(i, parameter.Path, file)
		}
	}
	// With a path, the keys are themselves manifests or a chart.
	if src.Path != "" {
		whole.Key = "*"
		whole.Reader = index
	}
	if len(references) == 0 || src.Path != "" {
		return append(references, whole)
	}
	return references
}

// serves reports whether a values file is one of a published object.
func (s Scope) serves(app *Application, valuesFile string) bool {
	ref, _, _ := strings.Cut(strings.TrimPrefix(valuesFile, "$"), "/")
	return slices.ContainsFunc(app.Sources(), func(src Source) bool {
		if src.Ref != ref {
			return false
		}
		_, _, served := s.ServedObject(src.RepoURL)
		return served
	})
}

// ServedObject reads a repository's URL as ServerURL/PROJECT/NAME.git.
func (s Scope) ServedObject(repoURL string) (project string, id kube.ID, ok bool) {
	if s.ServerURL == "" {
		return "", kube.ID{}, false
	}
	prefix := strings.TrimRight(s.ServerURL, "/") + "/"
	if len(repoURL) < len(prefix) || !strings.EqualFold(repoURL[:len(prefix)], prefix) {
		return "", kube.ID{}, false
	}
	project, file, _ := strings.Cut(strings.TrimRight(repoURL[len(prefix):], "/"), "/")
	name, isRepository := strings.CutSuffix(file, ".git")
	if !isRepository || kube.CheckName(project) != nil || kube.CheckName(name) != nil {
		return "", kube.ID{}, false
	}
	return project, kube.ID{Kind: kube.ConfigMap, Namespace: s.ValuesNamespace, Name: name}, true
}

// resemblesServer reads a URL as another spelling of the server's: it has the same form, and names the same Service or port.
func (s Scope) resemblesServer(repoURL string) (project string, id kube.ID, ok bool) {
	written, err := url.Parse(strings.ToLower(strings.TrimSpace(repoURL)))
	server, serverErr := url.Parse(cmp.Or(s.ServerURL, "http://"+PluginName))
	if err != nil || serverErr != nil {
		return "", kube.ID{}, false
	}
	service := func(u *url.URL) string {
		if net.ParseIP(u.Hostname()) != nil || u.Hostname() == "localhost" {
			return u.Port()
		}
		name, _, _ := strings.Cut(u.Hostname(), ".")
		return name
	}
	if written.Host == "" || service(written) != service(server) {
		return "", kube.ID{}, false
	}
	s.ServerURL = "http://" + server.Host
	return s.ServedObject(s.ServerURL + strings.TrimSuffix(path.Clean(written.Path), ".git") + ".git")
}

// Reads reports whether the reference takes a key of its object.
func (r Reference) Reads(key string) bool {
	if r.Route == RouteSidecar {
		return key == r.Key
	}
	matches, _ := doublestar.Match(r.Key, key)
	return matches && gitcommit.Servable(key)
}

// Pinned reports whether a source on the Git route names a commit, and so takes no new one.
func (s Source) Pinned() bool {
	return !slices.Contains([]string{"", "HEAD", "main", "refs/heads/main"}, s.TargetRevision)
}
