package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// setUp decides where the Application, the object and the server's settings alone keep the change from arriving.
func (f Facts) setUp() (Verdict, bool) {
	skipped, _ := strconv.ParseBool(f.App.Annotations["argocd.argoproj.io/skip-reconcile"])
	switch {
	case skipped:
		return Verdict{State: Blocked, Reason: "Argo CD passes over it", Fix: "Remove its annotation argocd.argoproj.io/skip-reconcile."}, true
	case f.Change == nil:
		return Verdict{}, false
	case f.App.Spec.SourceHydrator != nil:
		return Verdict{
			State: Blocked, Reason: "it uses sourceHydrator, and Argo CD hydrates each commit of the dry source only once",
			Fix: "The change arrives with the next commit there.",
		}, true
	case f.Projects.Admit(f.App) >= argocd.SourcesRefused:
		return Verdict{
			State: Failed, Reason: fmt.Sprintf("the AppProject %s does not exist, or does not admit its namespace or its sources", f.App.Project()),
			Fix: "Add them to its sourceNamespaces and sourceRepos.",
		}, true
	}
	// One reference that reads the object makes up for those that do not, but not for one that stops the render.
	var unread Verdict
	read := false
	for _, r := range f.own() {
		switch v := f.reference(r); v.State {
		case "":
			read = true
		case NotRead, Blocked:
			unread = v
		default:
			return v, true
		}
	}
	return unread, !read
}

// reference gives no state if a change can reach the Application through r.
func (f Facts) reference(r argocd.Reference) Verdict {
	o := f.Change.Object
	if v := Unreachable(f.App, r, f.Answer.Server); v.State != "" {
		return v
	}
	if err := f.Answer.uncovered(f.App, r); err != nil {
		return Verdict{State: Unconfirmed, Reason: err.Error(), undelivered: true}
	}
	switch lack, renders := LackOf(r, o); {
	// What the change takes away on purpose reaches the Application like any other change.
	case lack == NoLack,
		lack == LacksObject && renders && len(f.Change.Projects) > 0,
		lack == LacksKey && renders && slices.ContainsFunc(f.Change.RemovedKeys, r.Reads):
		return Verdict{}
	case lack == LacksObject && renders:
		const reason = "the object does not exist, so it deploys without those values"
		return Verdict{State: NotRead, Reason: reason, Fix: "Publish it, unless that is meant.", expected: true}
	case lack == LacksObject:
		return Verdict{State: Failed, Reason: "it does not render, since the object does not exist", Fix: "Publish it, or take it out of the Application."}
	case lack == LacksGrant:
		return Verdict{State: Failed, Reason: "the object is not granted to the project " + r.Project, Fix: "Add the project to its argocd_projects."}
	default:
		keys := cmp.Or(argocd.Abridge(slices.Sorted(maps.Keys(o.Data))), "none")
		v := Verdict{State: NotRead, Reason: fmt.Sprintf("the object has no key %q (it has: %s)", r.Key, keys), Fix: "Publish that key, or name one that it has."}
		if !renders && r.Route == argocd.RouteSidecar {
			v.State = Failed
		}
		return v
	}
}

// Unreachable gives a state if the way in which the Application names a repository keeps every change from it. server may be nil.
func Unreachable(app *argocd.Application, r argocd.Reference, server *protocol.Server) Verdict {
	src := app.Sources()[r.Source]
	switch {
	case r.Misspelt && server != nil:
		return Verdict{
			State:  NotRead,
			Reason: fmt.Sprintf("its repoURL %s spells the server's address otherwise than the server does, so it gets no change", fetch.ShowURL(src.RepoURL)),
			Fix:    fmt.Sprintf("Write %s/%s/%s.git.", server.URL, r.Project, r.ID.Name),
		}
	case r.Route == argocd.RouteGit && r.Key == "":
		return Verdict{
			State: NotRead, Reason: "it has the object's repository as a source, but no values file names a key of it",
			Fix: fmt.Sprintf("Add $%s/values.yaml, or another key, to its helm.valueFiles.", cmp.Or(src.Ref, "REF")),
		}
	case r.Pinned:
		return Verdict{State: Blocked, Reason: "its source is pinned to the commit " + src.TargetRevision + " of the object", Fix: "Remove targetRevision there."}
	default:
		return Verdict{}
	}
}

// uncovered returns why no server would deliver a change through r. A server of which nothing could be read may well do so.
func (a Answer) uncovered(app *argocd.Application, r argocd.Reference) error {
	switch {
	case r.UpdatedByTerraform:
		return nil
	case a.Server != nil:
		return r.CheckServed(a.Server, app)
	case errors.Is(a.Err, protocol.ErrNoServer):
		return a.Err
	default:
		return nil
	}
}
