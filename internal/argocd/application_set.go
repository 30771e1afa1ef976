package argocd

import (
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/appset"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// SetRefreshAnnotation makes the ApplicationSet controller look up the present commit. It removes the annotation once it has written
// the Applications. After a failure the annotation stays, and only removing it and setting it again has an effect.
const SetRefreshAnnotation = "argocd.argoproj.io/application-set-refresh"

const setKind = "ApplicationSet"

// ApplicationSet is the part of Argo CD's ApplicationSet that we read. It is never written back whole.
type ApplicationSet struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		appset.Spec
		SyncPolicy                   struct{ ApplicationsSync string }
		IgnoreApplicationDifferences []struct{ Name string }
	}
	Status struct {
		Conditions []struct{ Type, Status, Reason, Message string }
	}
}

// Key is namespace/name.
func (s *ApplicationSet) Key() string { return s.Namespace + "/" + s.Name }

func (s *ApplicationSet) String() string { return setKind + " " + s.Key() }

// Target addresses the ApplicationSet in the API.
func (s *ApplicationSet) Target() kube.Target {
	return kube.Target{Resource: ApplicationSets, Namespace: s.Namespace, Name: s.Name}
}

// Idle is false from the request for a refresh until the controller has written the Applications.
func (s *ApplicationSet) Idle() bool { return s.Annotations[SetRefreshAnnotation] == "" }

// Failure returns the controller's error, or nil. It may be of an earlier commit, and its text may quote values.
func (s *ApplicationSet) Failure() error {
	for _, c := range s.Status.Conditions {
		if c.Type == "ErrorOccurred" && c.Status == string(metav1.ConditionTrue) {
			return errors.New(c.Message)
		}
	}
	return nil
}

// Updates reports whether the set's policy lets it change an Application that exists.
func (s *ApplicationSet) Updates() bool {
	return !slices.Contains([]string{"create-only", "create-delete"}, s.Spec.SyncPolicy.ApplicationsSync)
}

// Deletes reports whether the set's policy lets it delete an Application that it no longer generates.
func (s *ApplicationSet) Deletes() bool {
	return !slices.Contains([]string{"create-only", "create-update"}, s.Spec.SyncPolicy.ApplicationsSync)
}

// IgnoresDifferences reports whether the set leaves some fields of the Application with this name as they are.
func (s *ApplicationSet) IgnoresDifferences(name string) bool {
	return slices.ContainsFunc(s.Spec.IgnoreApplicationDifferences, func(rule struct{ Name string }) bool { return rule.Name == "" || rule.Name == name })
}

// SetKey returns namespace/name of the ApplicationSet that generated the Application, or "".
func (a *Application) SetKey() string {
	i := slices.IndexFunc(a.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == setKind })
	if i < 0 {
		return ""
	}
	return a.Namespace + "/" + a.OwnerReferences[i].Name
}

// SetReferences returns all the places where a set's generators name an object, whether or not it may read it.
// Source is the index of the top-level generator.
func (s Scope) SetReferences(set *ApplicationSet) []Reference {
	var references []Reference
	for i, generator := range set.Spec.Generators {
		for _, git := range generator.Gits() {
			whole, served := s.GeneratorReference(git)
			whole.Source = i
			for _, pattern := range git.Files {
				if served && !pattern.Exclude {
					whole.Key = pattern.Glob()
					references = append(references, whole)
				}
			}
		}
	}
	return references
}

// GeneratorReference returns the object that a Git generator names, without a Key.
func (s Scope) GeneratorReference(git appset.Git) (r Reference, served bool) {
	project, id, served := s.ServedObject(git.RepoURL)
	misspelt := false
	if !served {
		project, id, misspelt = s.resemblesServer(git.RepoURL)
	}
	pinned := Source{TargetRevision: git.Revision}.Pinned() && !strings.Contains(git.Revision, "{{")
	return Reference{ID: id, Route: RouteGenerator, Project: project, Pinned: pinned, Misspelt: misspelt}, served || misspelt
}
