package argocd

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// The values of a sync status and of a health status that we act on.
const (
	StatusSynced      = "Synced"
	StatusOutOfSync   = "OutOfSync"
	StatusHealthy     = "Healthy"
	StatusProgressing = "Progressing"
	StatusDegraded    = "Degraded"
	StatusSuspended   = "Suspended"
)

// Status is what Argo CD's controller reports. The Application's author can write it too.
type Status struct {
	// ControllerNamespace says which Argo CD has rendered the Application, and is empty if none has.
	ControllerNamespace string
	Conditions          []Condition
	Sync                struct {
		Status string
		Revisions
		ComparedTo struct {
			Sources
			Destination       Destination
			IgnoreDifferences json.RawMessage
		}
	}
	Health    Health
	Resources []Resource
	// OperationState is the record of the running or the last sync.
	OperationState *OperationState
	// History has an entry for each of the last syncs that succeeded.
	History []PastSync
}

// PastSync is an entry of an Application's history. IDs count from 0.
type PastSync struct {
	ID int
	Sources
}

// Condition is an error or a warning about an Application.
type Condition struct{ Type, Message string }

// Health is the health of an Application or of one of its objects.
type Health struct{ Status, Message string }

// Resource is an object that an Application deploys.
type Resource struct {
	Group, Version, Kind string
	Namespace, Name      string
	Status               string
	// Health is nil unless the controller is set to persist it.
	Health                *Health
	Hook, RequiresPruning bool
	// These are only set in the result of a sync. Message may quote a secret.
	HookType, HookPhase, Message string
}

func (r Resource) String() string {
	return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

// OperationState is the record of a sync.
type OperationState struct {
	Phase, Message string
	RetryCount     int
	StartedAt      metav1.Time
	Operation      Operation
	SyncResult     *SyncResult
}

// SyncResult says what a sync was of.
type SyncResult struct {
	Sources
	Revisions
	Resources                []Resource
	ManagedNamespaceMetadata *NamespaceMetadata
}

// Revisions is the pair of fields in which Argo CD records the revision of one source, or of each of several.
type Revisions struct {
	One  string   `json:"revision,omitempty"`
	Each []string `json:"revisions,omitempty"`
}

// All returns the revision of each source.
func (r Revisions) All() []string {
	if len(r.Each) == 0 && r.One != "" {
		return []string{r.One}
	}
	return r.Each
}

// Failed reports whether the sync has ended without success.
func (s *OperationState) Failed() bool {
	return s != nil && (s.Phase == "Failed" || s.Phase == "Error")
}

// Sources is the pair of fields in which Argo CD records one source or several.
type Sources struct {
	Source  *Source
	Sources []Source
}

// List returns the sources.
func (s Sources) List() []Source {
	if len(s.Sources) == 0 && s.Source != nil {
		return []Source{*s.Source}
	}
	return s.Sources
}

// Reconciled reports whether a controller has ever written a status.
func (a *Application) Reconciled() bool {
	return a.Status.Sync.Status != "" || len(a.Status.Conditions) > 0
}

// ComparedToSpec reports whether the status describes the sources as they are now.
func (a *Application) ComparedToSpec() bool { return a.hasSources(a.Status.Sync.ComparedTo.Sources) }

// LastSyncedSpec reports whether the record of the last sync names the sources as they are now.
func (a *Application) LastSyncedSpec() bool {
	last := a.Status.OperationState
	return last != nil && last.SyncResult != nil && a.hasSources(last.SyncResult.Sources)
}

func (a *Application) hasSources(recorded Sources) bool {
	return slices.EqualFunc(a.Sources(), recorded.List(), func(declared, recorded Source) bool {
		return equality.Semantic.DeepEqual(withoutNulls(declared).Normalized(), withoutNulls(recorded).Normalized())
	})
}

// withoutNulls gives a source as a status holds it. The controller writes that by a merge patch, which drops the nulls of valuesObject.
func withoutNulls(src Source) Source {
	var tree values.Tree
	if src.Helm == nil || json.Unmarshal(src.Helm.ValuesObject, &tree) != nil {
		return src
	}
	helm := *src.Helm
	helm.ValuesObject, _ = json.Marshal(values.WithoutNulls(tree))
	src.Helm = &helm
	return src
}

// syncedOtherRevision reports whether the last sync was of other revisions than the last comparison found.
func (a *Application) syncedOtherRevision(result *SyncResult) bool {
	return len(result.All()) > 0 && !slices.Equal(result.All(), a.Status.Sync.All())
}

// Rejected reports whether the controller refuses the spec, as for a missing project. It then renders nothing.
func (a *Application) Rejected() bool { return a.condition("InvalidSpecError", "UnknownError") != nil }

func (a *Application) condition(types ...string) *Condition {
	for _, c := range a.Status.Conditions {
		if slices.Contains(types, c.Type) {
			return &c
		}
	}
	return nil
}

// SyncError returns Argo CD's reason why the current sources were not synced, or nil. Its text may quote a secret.
func (a *Application) SyncError() error {
	if a.Operation != nil {
		return nil
	}
	// A failed hook can leave every object Synced.
	if last := a.Status.OperationState; last.Failed() && !last.marked() && a.LastSyncedSpec() && !a.syncedOtherRevision(last.SyncResult) {
		return errors.New(last.Message)
	}
	if c := a.condition("SyncError"); c != nil {
		return errors.New(c.Message)
	}
	return nil
}

var excludedResource = regexp.MustCompile(`^Resource \S*/(\S+ \S+) is excluded in the settings$`)

// ExcludedResources returns the kind and name of each rendered object that Argo CD is set to pass over, such as Endpoints.
func (a *Application) ExcludedResources() (names []string) {
	for _, c := range a.Status.Conditions {
		if match := excludedResource.FindStringSubmatch(c.Message); match != nil && c.Type == "ExcludedResourceWarning" {
			names = append(names, match[1])
		}
	}
	return names
}

// DeploysApplications reports whether any of its resources is an Application or an ApplicationSet.
func (a *Application) DeploysApplications() bool {
	return slices.ContainsFunc(a.Status.Resources, func(r Resource) bool {
		return r.Group == Applications.Group && strings.HasPrefix(r.Kind, "Application")
	})
}

// RendersAs reports whether two Applications have the same sources and destination.
func (a *Application) RendersAs(other *Application) bool {
	return a.Spec.Destination == other.Spec.Destination && a.hasSources(Sources{Sources: other.Sources()})
}
