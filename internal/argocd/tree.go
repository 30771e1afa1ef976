package argocd

import (
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Node is an Application that a Walk has reached, in whatever form its caller keeps one.
type Node[T any] struct {
	App T
	// Parent is the one through which it was first reached, or nil for a root.
	Parent *Node[T]
}

// Walk returns the roots and all that they reach, each once and after its parent. So it ends on a cycle, and on a root that manages itself.
// children is called once for each node, for up to concurrency nodes at a time. The order of the result does not depend on that.
func Walk[T interface{ Key() string }](roots []T, concurrency int, children func(*Node[T]) []T) []*Node[T] {
	var nodes []*Node[T]
	seen := map[string]bool{}
	add := func(parent *Node[T], apps []T) {
		for _, app := range apps {
			if !seen[app.Key()] {
				seen[app.Key()] = true
				nodes = append(nodes, &Node[T]{App: app, Parent: parent})
			}
		}
	}
	add(nil, roots)
	for done := 0; done < len(nodes); {
		level := nodes[done:]
		done = len(nodes)
		found := make([][]T, len(level))
		var group errgroup.Group
		group.SetLimit(concurrency)
		for i, node := range level {
			group.Go(func() error {
				found[i] = children(node)
				return nil
			})
		}
		_ = group.Wait()
		for i, node := range level {
			add(node, found[i])
		}
	}
	return nodes
}

// Children are what an Application deploys for Argo CD itself.
type Children struct {
	// Apps are the live Applications among its resources, and those that its Sets have generated.
	Apps []*Application
	// Sets are namespace/name of the ApplicationSets among its resources.
	Sets []string
	// Missing are namespace/name of the Applications among its resources that the survey lacks: not created yet, or out of scope.
	Missing []string
}

// Children returns the live children of an Application, by its status. It makes no request.
func (s *Survey) Children(parent *Application) Children {
	var children Children
	// Another destination may still be Argo CD's own cluster under a second name. Only a child's tracking mark tells.
	local := parent.Spec.Destination.IsOwnCluster()
	for _, r := range parent.Status.Resources {
		if r.Group != Applications.Group || r.Hook {
			continue
		}
		key := r.Namespace + "/" + r.Name
		switch child := s.App(key); {
		case r.Kind == setKind && (local || len(s.GeneratedBy(key)) > 0):
			children.Sets = append(children.Sets, key)
			children.Apps = append(children.Apps, s.GeneratedBy(key)...)
		case r.Kind != "Application":
		case child != nil && (local || child.trackedBy(parent.InstanceName(s.Namespace))):
			children.Apps = append(children.Apps, child)
		case local && !r.RequiresPruning:
			children.Missing = append(children.Missing, key)
		}
	}
	return children
}

// CascadeFinalizer has Argo CD delete what an Application has deployed, before the Application itself. A suffix may name a policy.
const CascadeFinalizer = "resources-finalizer.argocd.argoproj.io"

// Cascades reports whether the CascadeFinalizer is among an Application's finalizers.
func Cascades(finalizers []string) bool {
	return slices.ContainsFunc(finalizers, func(f string) bool { return strings.HasPrefix(f, CascadeFinalizer) })
}

// Cascade returns the descendants that go when a root is deleted with its workloads, and those that stay only because
// an Application above them lacks the CascadeFinalizer. One that is marked to outlast its parent is in neither.
func (s *Survey) Cascade(root *Application) (deleted, orphaned []*Application) {
	nodes := Walk([]*Application{root}, 1, func(parent *Node[*Application]) []*Application {
		return slices.DeleteFunc(s.Children(parent.App).Apps, (*Application).outlastsParent)
	})
	deletesChildren := map[*Application]bool{root: true}
	for _, node := range nodes[1:] {
		if deletesChildren[node.Parent.App] {
			deleted = append(deleted, node.App)
			deletesChildren[node.App] = Cascades(node.App.Finalizers)
		} else {
			orphaned = append(orphaned, node.App)
		}
	}
	return deleted, orphaned
}

// outlastsParent is false for a generated Application, since the garbage collector heeds no such mark.
func (a *Application) outlastsParent() bool {
	kept := a.Annotations["helm.sh/resource-policy"] == "keep" || strings.Contains(a.Annotations["argocd.argoproj.io/sync-options"], "Delete=false")
	return kept && a.SetKey() == ""
}

func (a *Application) trackedBy(instance string) bool {
	owner, _, _ := strings.Cut(a.Annotations["argocd.argoproj.io/tracking-id"], ":")
	return slices.Contains([]string{owner, a.Labels["app.kubernetes.io/instance"], a.Labels["argocd.argoproj.io/instance"]}, instance)
}
