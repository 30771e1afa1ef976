// Package argocd holds Argo CD's types, the plugin's parameters, who consumes an object, and what we
// do to an Application: refresh it, start or stop its sync, and restart its rollout. None of that edits a spec.
package argocd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// DefaultNamespace is where Argo CD usually runs.
const DefaultNamespace = "argocd"

// ProjectsAnnotation lists, comma-separated, the projects that may read an object.
const ProjectsAnnotation = protocol.AnnotationPrefix + "argocd-projects"

const allProjects = "*"

// Projects returns the projects that may read o.
func Projects(o *kube.Object) []string { return SplitList(o.Annotations[ProjectsAnnotation]) }

// CheckProject refuses what is neither a project's name nor the wildcard.
func CheckProject(name string) error {
	if name == allProjects {
		return nil
	}
	return kube.CheckName(name)
}

// SplitList reads names that commas or white space separate.
func SplitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) })
}

// Grants reports whether a list of projects includes project.
func Grants(projects []string, project string) bool {
	return project != "" && (slices.Contains(projects, project) || slices.Contains(projects, allProjects))
}

// GrantedTo reads only the objects that are granted to project.
func GrantedTo(project string, objects source.Reader) source.Reader {
	return projectReader{objects, project}
}

type projectReader struct {
	objects source.Reader
	project string
}

func (r projectReader) Get(ctx context.Context, id kube.ID) (*kube.Object, error) {
	o, err := r.objects.Get(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case !Grants(Projects(o), r.project):
		return nil, fmt.Errorf("%s is not granted to the project %q. "+
			"Its owner can add the project to argocd_projects (the annotation %s)", id, r.project, ProjectsAnnotation)
	default:
		return o, nil
	}
}
