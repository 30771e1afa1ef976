package argocd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// The kinds of refresh. Only a hard one passes by the cache of manifests.
const (
	RefreshNormal = "normal"
	RefreshHard   = "hard"
)

// outdatedMark begins the message of a last sync that is outdated, which the next sync replaces.
//
// For an automated Application it also becomes the name of the source in that record. Argo CD does not sync a source twice, or
// with selfHeal does so without hooks. Once the record differs from the spec, it runs a whole automated sync under its own rules
// (alreadyAttemptedSync in controller/appcontroller.go, 3.5). A RollingSync would merge its sync into the record, and keep the name.
const outdatedMark = "helmbridge: synced with earlier values"

// foundInPlace is the message of the record that stands for the last sync of an Application that has had none.
const foundInPlace = "Its objects were found in place"

// resultsCleared ends the message of a last sync whose results are gone, although it had hooks.
//
// A RollingSync merges its sync into the last one's record. If it begins by deleting an old hook, it has no result of its own yet,
// takes the old ones for that, and succeeds with nothing applied (setOperationState in controller/appcontroller.go, 3.5).
const resultsCleared = ". helmbridge has cleared its results for the next rollout"

// Idle is false while the controller serves a refresh, when it would drop another request
// (persistAppStatus in controller/appcontroller.go, before 3.6). It serves one comparison of an
// Application at a time, so an answered refresh also proves that all earlier ones have ended.
func (a *Application) Idle() bool { return a.Annotations[RefreshAnnotation] == "" }

// RefreshRequest says what comes with a refresh.
type RefreshRequest struct {
	Hard bool
	// Mark marks the last sync as outdated.
	Mark bool
	// ClearResults removes what the last sync has recorded of each object and hook.
	ClearResults bool
	// SyncedCommits are, by source, commits for which the last sync stands too, so that Argo CD starts none for them.
	SyncedCommits map[int]string
}

// Refresh asks the controller to look at the Application.
func (a *Application) Refresh(ctx context.Context, client *kube.Client, request RefreshRequest) (*Application, error) {
	kind := RefreshNormal
	if request.Hard {
		kind = RefreshHard
	}
	patch := []kube.PatchOperation{{Op: "add", Path: "/metadata/annotations/" + strings.ReplaceAll(RefreshAnnotation, "/", "~1"), Value: kind}}
	if len(a.Annotations) == 0 {
		patch = []kube.PatchOperation{{Op: "add", Path: "/metadata/annotations", Value: map[string]string{RefreshAnnotation: kind}}}
	}
	last := a.Status.OperationState
	if request.Mark && a.FoundInPlace() {
		last = &OperationState{Message: foundInPlace}
		record := map[string]any{"operation": struct{}{}, "phase": "Succeeded", "startedAt": a.CreationTimestamp, "finishedAt": a.CreationTimestamp}
		patch = append(patch, kube.PatchOperation{Op: "add", Path: "/status/operationState", Value: record})
	}
	if last != nil {
		patch = append(patch, last.amendPatch(request)...)
	}
	if request.Mark && last != nil && a.Automated() {
		patch = append(patch, last.renamePatch())
	}
	for source, commit := range request.SyncedCommits {
		// A running sync would go on with that commit.
		if a.Operation == nil {
			patch = append(patch, kube.PatchOperation{Op: "replace", Path: fmt.Sprint("/status/operationState/syncResult/revisions/", source), Value: commit})
		}
	}
	return a.patch(ctx, client, patch...)
}

// Marked reports whether the last sync is marked as outdated.
func (a *Application) Marked() bool { return a.Status.OperationState.marked() }

func (s *OperationState) marked() bool { return s != nil && strings.HasPrefix(s.Message, outdatedMark) }

// MarkedWhileManual reports whether the Application has become automated since it was marked, so that Argo CD sees no reason to sync.
func (a *Application) MarkedWhileManual() bool {
	last := a.Status.OperationState
	return a.Automated() && a.Operation == nil && last.marked() &&
		(last.SyncResult == nil || !slices.ContainsFunc(last.SyncResult.List(), func(s Source) bool { return s.Name == outdatedMark }))
}

func (s *OperationState) amendPatch(request RefreshRequest) (patch []kube.PatchOperation) {
	message := s.Message
	if request.Mark && !s.marked() {
		message = outdatedMark + ". " + message
	}
	if request.ClearResults && s.SyncResult != nil && !strings.HasSuffix(message, resultsCleared) {
		message += resultsCleared
		patch = append(patch, kube.PatchOperation{Op: "add", Path: "/status/operationState/syncResult/resources", Value: []Resource{}})
	}
	if message != s.Message {
		patch = append(patch, kube.PatchOperation{Op: "add", Path: "/status/operationState/message", Value: message})
	}
	return patch
}

func (s *OperationState) renamePatch() kube.PatchOperation {
	const result = "/status/operationState/syncResult"
	switch {
	// Argo CD takes a sync that ended before it had a result for an attempt at any source.
	case s.SyncResult == nil || len(s.SyncResult.List()) == 0:
		return kube.PatchOperation{Op: "add", Path: result, Value: map[string]any{"revision": "", "source": map[string]string{"repoURL": "", "name": outdatedMark}}}
	case len(s.SyncResult.Sources.Sources) > 0:
		return kube.PatchOperation{Op: "add", Path: result + "/sources/0/name", Value: outdatedMark}
	default:
		return kube.PatchOperation{Op: "add", Path: result + "/source/name", Value: outdatedMark}
	}
}

// Touch gives the Application a new version, by a field that Argo CD no longer uses. The controller writes the answer to its own
// patch into its cache, and so can hide a patch that came just after (writeBackToInformer in controller/appcontroller.go, 3.5).
func (a *Application) Touch(ctx context.Context, client *kube.Client) (*Application, error) {
	return a.patch(ctx, client, kube.PatchOperation{Op: "add", Path: "/status/observedAt", Value: metav1.Now()})
}

// AwaitsController reports whether a controller that knows the Application has yet to begin on a refresh, a sync, a stop or new sources.
func (a *Application) AwaitsController() bool {
	last := a.Status.OperationState
	syncNotRunning := a.Operation != nil && (last == nil || last.Phase != "Running")
	newSources := !a.ComparedToSpec() && !a.Rejected()
	return a.Reconciled() && (!a.Idle() || syncNotRunning || newSources)
}

// patch changes this very version of the Application, and returns the next. It fails with kube.ErrConflict if somebody else was first.
func (a *Application) patch(ctx context.Context, client *kube.Client, patch ...kube.PatchOperation) (*Application, error) {
	latest := &Application{}
	if err := client.PatchVersion(ctx, a.Target(), a.ResourceVersion, patch, latest); err != nil {
		return nil, withRule(err, a.Namespace, Applications.Resource, "patch")
	}
	return latest, nil
}

// LastSyncOutdated reports whether the last sync was of other values than the Application has
// rendered since: it bears the mark, or it was of another commit of a reference on the Git route.
func (a *Application) LastSyncOutdated(references []Reference) bool {
	last := a.Status.OperationState
	return last.marked() || last != nil && last.SyncResult != nil && a.reportsCommitBeyond(references, last.SyncResult.All())
}

// reportsCommitBeyond reports whether the last comparison found a commit for one of the references that is not among revisions.
func (a *Application) reportsCommitBeyond(references []Reference, revisions []string) bool {
	return len(revisions) > 0 && slices.ContainsFunc(references, func(r Reference) bool {
		return r.Route == RouteGit && r.Key != "" && a.Commit(r) != "" && !slices.Contains(revisions, a.Commit(r))
	})
}

// Commit is what the last comparison of the current sources found for a reference on the Git route, or "".
func (a *Application) Commit(r Reference) string {
	revisions := a.Status.Sync.All()
	if r.Source >= len(revisions) || !a.ComparedToSpec() || a.RenderError() != nil {
		return ""
	}
	return revisions[r.Source]
}

// ReusesRenders reports whether the Application can show a new commit with the manifests of an earlier one
// (UpdateRevisionForPaths in reposerver/repository/repository.go, 3.5). Its revision then proves nothing.
func (a *Application) ReusesRenders() bool {
	return a.Annotations["argocd.argoproj.io/manifest-generate-paths"] != ""
}

// IgnoresRevisions reports whether each source has a ref, as when the chart's own has one beside its path.
// Before 3.5 Argo CD then starts no sync for a new commit (evaluateRevisionChanges in controller/state.go).
func (a *Application) IgnoresRevisions() bool {
	return !slices.ContainsFunc(a.Sources(), func(src Source) bool { return src.Ref == "" })
}
