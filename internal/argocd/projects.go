// Package argocd is the bridge to Argo CD: the config management plugin with
// its project check, the refresh that makes a published change deploy, and the
// Applications and cluster annotations that Terraform manages.
package argocd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// DefaultNamespace is where Argo CD usually runs.
const DefaultNamespace = "argocd"

// AnnotationPrefix starts the annotations that helmbridge keeps for itself.
const AnnotationPrefix = "helmbridge.io/"

// ProjectsAnnotation lists, comma-separated, the projects that may read an object.
const ProjectsAnnotation = AnnotationPrefix + "argocd-projects"

const allProjects = "*"

// Projects returns the projects that may read o.
func Projects(o *kube.Object) []string { return splitList(o.Annotations[ProjectsAnnotation]) }

// CheckProject refuses what is neither a project's name nor the wildcard.
func CheckProject(name string) error {
	if name == allProjects {
		return nil
	}
	return kube.CheckName(name)
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) })
}

func grants(projects []string, project string) bool {
	return project != "" && (slices.Contains(projects, project) || slices.Contains(projects, allProjects))
}

// projectReader reads only what is granted to one project.
type projectReader struct {
	objects source.Reader
	project string
}

func (r projectReader) Get(ctx context.Context, id kube.ID) (*kube.Object, error) {
	o, err := r.objects.Get(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case !grants(Projects(o), r.project):
		return nil, fmt.Errorf("%s is not granted to the project %q. Its owner can add the project to argocd_projects (the annotation %s)", id, r.project, ProjectsAnnotation)
	case o.Annotations[owedAnnotation] == owedDeletion:
		return nil, fmt.Errorf("%s %w", id, kube.ErrNotFound)
	default:
		return o, nil
	}
}
