package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Scope says where an Argo CD keeps its Applications, and how they name objects.
type Scope struct {
	// Namespace is Argo CD's own, which holds the AppProjects.
	Namespace string
	// ApplicationNamespaces are further ones: names, globs or /regular expressions/, as in Argo CD's own list.
	ApplicationNamespaces []string
	// ValuesNamespace is what a reference without a namespace means.
	ValuesNamespace string
	// ServerURL is the address of helmbridge serve as Applications write it, or "" without one.
	ServerURL string
}

// Covers reports whether the Applications of a namespace are in scope.
func (s Scope) Covers(namespace string) bool {
	return namespace == s.Namespace || kube.MatchesNamespace(s.ApplicationNamespaces, namespace)
}

// Targets returns the collections that hold the Applications in scope. A pattern
// needs that of the whole cluster, whose other Applications Covers tells apart.
func (s Scope) Targets() []kube.Target {
	if slices.ContainsFunc(s.ApplicationNamespaces, kube.IsNamespacePattern) {
		return []kube.Target{{Resource: Applications}}
	}
	return s.namedTargets()
}

func (s Scope) namedTargets() []kube.Target {
	namespaces := append([]string{s.Namespace}, s.ApplicationNamespaces...)
	slices.Sort(namespaces)
	var targets []kube.Target
	for _, namespace := range slices.Compact(namespaces) {
		if !kube.IsNamespacePattern(namespace) {
			targets = append(targets, kube.Target{Resource: Applications, Namespace: namespace})
		}
	}
	return targets
}

// List returns the Applications in scope, sorted, and after an error those that it could read.
// The error matches kube.ErrNoResource in a cluster without Argo CD.
func (s Scope) List(ctx context.Context, client *kube.Client) ([]*Application, error) {
	targets := s.Targets()
	apps, err := s.list(ctx, client, targets)
	// Without the ClusterRole that a pattern needs, the namespaces given by name may still be open.
	if errors.Is(err, kube.ErrForbidden) && targets[0].Namespace == "" {
		apps, _ = s.list(ctx, client, s.namedTargets())
	}
	slices.SortFunc(apps, func(a, b *Application) int { return strings.Compare(a.Key(), b.Key()) })
	return apps, err
}

func (s Scope) list(ctx context.Context, client *kube.Client, targets []kube.Target) (apps []*Application, failure error) {
	for _, t := range targets {
		_, err := kube.List(ctx, client, t, func(app *Application) {
			if s.Covers(app.Namespace) {
				apps = append(apps, app)
			}
		})
		if err != nil && failure == nil {
			failure = fmt.Errorf("listing Applications in %s: %w", cmp.Or(t.Namespace, "all namespaces"), withRule(err, t.Namespace, Applications.Resource, "list"))
		}
	}
	return apps, failure
}

// withRule replaces the API server's refusal with the permission to add.
func withRule(err error, namespace, resource, verbs string) error {
	if errors.Is(err, kube.ErrForbidden) {
		return fmt.Errorf("%w. %s", kube.ErrForbidden, Rule(namespace, resource, verbs))
	}
	return err
}

// Abridge joins the first few items, and counts the rest.
func Abridge(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Rule tells the user which permission to add. An empty namespace is all.
func Rule(namespace, resource, verbs string) string {
	where := "a Role in the namespace " + namespace
	if namespace == "" {
		where = "a ClusterRole"
	}
	return fmt.Sprintf("Grant this rule in %s:\n\n  {apiGroups: [argoproj.io], resources: [%s], verbs: [%s]}", where, resource, verbs)
}
