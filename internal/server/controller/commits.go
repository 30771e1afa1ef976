package controller

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// maxCommits bounds what is remembered of one object. An Application whose last sync is of an older commit syncs for any new one.
const maxCommits = 1000

// keyLog remembers when each key of an object last changed, and when each commit was last its head. Both are resourceVersions.
type keyLog struct {
	keys, commits map[string]string
}

// add notes a version of the object, and returns the keys that differ from the previous one.
func (l *keyLog) add(previous, next object) (changed []string) {
	if len(l.commits) == 0 || len(l.commits) >= maxCommits || next.listed {
		*l = keyLog{keys: map[string]string{}, commits: map[string]string{}}
	}
	for key := range sets.KeySet(previous.digests).Union(sets.KeySet(next.digests)) {
		if previous.digests[key] != next.digests[key] {
			l.keys[key] = next.changedAt
			changed = append(changed, key)
		}
	}
	l.commits[next.commit] = next.changedAt
	return changed
}

// unchangedSince reports whether all that a reference reads is as it was at a commit.
func (l *keyLog) unchangedSince(commit string, r argocd.Reference) bool {
	headAt, known := l.commits[commit]
	for key, changedAt := range l.keys {
		if kube.Newer(changedAt, headAt) && r.Reads(key) {
			return false
		}
	}
	return known
}

// offeredCommit returns "" if the server offers nothing through the reference.
func (c *controller) offeredCommit(r argocd.Reference) string {
	if o := c.objects[r.ID]; r.Route == argocd.RouteGit && argocd.Grants(o.projects, r.Project) {
		return o.commit
	}
	return ""
}

// lacksCommit reports whether the Application has rendered another commit than the server offers it.
func (c *controller) lacksCommit(app *application) bool {
	return slices.ContainsFunc(app.references, func(r argocd.Reference) bool {
		offered := c.offeredCommit(r)
		return offered != "" && app.Commit(r) != "" && app.Commit(r) != offered
	})
}

// equalCommits returns, by source, each offered commit that differs from the last sync's only in keys that the Application does not read.
func (c *controller) equalCommits(app *application) map[int]string {
	if !app.LastSyncedSpec() {
		return nil
	}
	synced := app.Status.OperationState.SyncResult.Each
	equal := map[int]string{}
	for source, commit := range synced {
		differs := false
		for _, r := range app.references {
			if offered, log := c.offeredCommit(r), c.objects[r.ID].log; r.Source == source && offered != "" && offered != commit {
				equal[source] = offered
				differs = differs || !log.unchangedSince(commit, r)
			}
		}
		if differs && !c.unchangedSinceRest(app) {
			delete(equal, source)
		}
	}
	return equal
}
