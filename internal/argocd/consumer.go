package argocd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// Consumed returns the references through which an Application consumes some objects: those that name one of them
// in a project that is granted it. It is the one answer to who consumes an object, for the server and for a Survey.
func (g Granted) Consumed(app *Application, references []Reference) []Reference {
	if !app.Consumes() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(references), func(r Reference) bool { return !Grants(g[r.ID], r.Project) })
}

// Consumes is false for an Application that is being deleted, once its delete hooks have run. Argo CD renders it again for those.
func (a *Application) Consumes() bool {
	return a.DeletionTimestamp == nil || a.HasDeleteHooks()
}

// HasDeleteHooks reads the finalizers that Argo CD keeps in step with the last render, and removes when the hooks have run.
func (a *Application) HasDeleteHooks() bool {
	return slices.ContainsFunc(a.Finalizers, func(finalizer string) bool {
		return strings.HasSuffix(finalizer, "-delete-finalizer.argocd.argoproj.io")
	})
}

// TakesChanges is false where a reference names its object, but no change of that can arrive through it.
func (r Reference) TakesChanges() bool { return !r.Pinned && !r.Misspelt }

// CheckServed returns why the server, as it is set up, would not deliver a change to this reference of an Application.
func (r Reference) CheckServed(s *protocol.Server, app *Application) error {
	switch {
	case !kube.MatchesNamespace(s.ApplicationNamespaces, app.Namespace):
		return fmt.Errorf("%s does not watch the namespace %s. Add it to the chart's applicationNamespaces", s, app.Namespace)
	case r.Route == RouteGit && !Grants(s.GitProjects, r.Project):
		return fmt.Errorf("%s does not serve the project %q. Add it to the chart's gitProjects", s, r.Project)
	case r.Route == RouteSidecar && !s.Redis:
		return fmt.Errorf("%s runs without --redis, which the sidecar's Applications need. Set sidecar.enabled in its chart", s)
	case !s.Watches(r.ID):
		return fmt.Errorf("%s runs without --watch-secrets. Set sidecar.enabled in its chart", s)
	default:
		return nil
	}
}
