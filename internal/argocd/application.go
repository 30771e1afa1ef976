package argocd

import (
	"cmp"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Argo CD's resources.
var (
	Applications    = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	ApplicationSets = Applications.GroupVersion().WithResource("applicationsets")
	AppProjects     = Applications.GroupVersion().WithResource("appprojects")
)

const (
	// RefreshAnnotation asks the controller to look at an Application. The controller removes it when it has.
	RefreshAnnotation = "argocd.argoproj.io/refresh"
	// ManagedAnnotation marks the Applications that Terraform owns.
	ManagedAnnotation = protocol.AnnotationPrefix + "managed"
	// OwnCluster is the destination that means the cluster where Argo CD runs.
	OwnCluster = "https://kubernetes.default.svc"
)

// Application is the part of Argo CD's Application that we read. It is never written back whole.
type Application struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec
	// Operation is set from the request for a sync until its end.
	Operation *Operation
	Status    Status
}

// Spec is what an Application's author declares.
type Spec struct {
	Project           string
	Destination       Destination
	Source            *Source
	Sources           []Source
	SourceHydrator    *struct{ DrySource Source }
	IgnoreDifferences json.RawMessage
	SyncPolicy        struct {
		Automated *struct {
			Enabled           *bool
			Prune, AllowEmpty bool
		}
		SyncOptions              []string
		ManagedNamespaceMetadata *NamespaceMetadata
		Retry                    json.RawMessage
	}
}

// NamespaceMetadata is what a sync puts on the destination's namespace.
type NamespaceMetadata struct{ Labels, Annotations map[string]string }

// Destination names a cluster by Server or Name, and a namespace in it.
type Destination struct{ Server, Name, Namespace string }

// IsOwnCluster reports whether it names the cluster where Argo CD runs. Another address or name may lead there too.
func (d Destination) IsOwnCluster() bool {
	return strings.TrimRight(d.Server, "/") == OwnCluster || d.Name == "in-cluster"
}

// Source is a chart or a folder, or with only Ref a repository whose files other sources read.
type Source struct {
	RepoURL, Chart, Path      string
	TargetRevision, TagPrefix string
	Ref, Name                 string
	Helm                      *Helm
	Plugin                    *Plugin
	Kustomize                 *Kustomize
	Directory                 *Directory
}

// Kustomize holds the settings of a source that kustomize renders.
type Kustomize struct {
	NamePrefix, NameSuffix, Namespace, Version, KubeVersion string
	Images, Components, APIVersions                         []string
	CommonLabels, CommonAnnotations                         map[string]string
	IgnoreMissingComponents, CommonAnnotationsEnvsubst      bool
	ForceCommonLabels, ForceCommonAnnotations               bool
	LabelWithoutSelector, LabelIncludeTemplates             bool
	Replicas                                                []struct {
		Name  string
		Count intstr.IntOrString
	}
	Patches []struct {
		Path, Patch string
		Target      *struct{ Group, Version, Kind, Name, Namespace, LabelSelector, AnnotationSelector string }
		Options     map[string]bool
	}
}

// Directory holds the settings of a folder of manifests.
type Directory struct {
	Recurse          bool
	Include, Exclude string
	Jsonnet          struct{ ExtVars, TLAs, Libs []any }
}

// Helm holds the settings of Argo CD's own Helm source.
type Helm struct {
	ValueFiles              []string
	IgnoreMissingValueFiles bool
	Values                  string
	// ValuesObject replaces Values.
	ValuesObject   json.RawMessage
	Parameters     []HelmParameter
	FileParameters []HelmFileParameter

	ReleaseName, Namespace                    string
	Version, KubeVersion                      string
	APIVersions                               []string
	SkipCRDs, SkipTests, SkipSchemaValidation bool
	PassCredentials                           bool
}

// HelmParameter is a --set or, with ForceString, a --set-string.
type HelmParameter struct {
	Name, Value string
	ForceString bool
}

// HelmFileParameter is a --set-file.
type HelmFileParameter struct{ Name, Path string }

// Plugin names a config management plugin, and what it is told.
type Plugin struct {
	Name       string
	Env        []EnvEntry
	Parameters []Parameter
}

// EnvEntry is a variable in plugin.env.
type EnvEntry struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Key is namespace/name.
func (a *Application) Key() string { return a.Namespace + "/" + a.Name }

func (a *Application) String() string { return "Application " + a.Key() }

// Target addresses the Application in the API.
func (a *Application) Target() kube.Target {
	return kube.Target{Resource: Applications, Namespace: a.Namespace, Name: a.Name}
}

// Project is the name of the Application's AppProject.
func (a *Application) Project() string { return cmp.Or(a.Spec.Project, "default") }

// Sources returns the sources that Argo CD renders. For a hydrated Application that is the dry source.
func (a *Application) Sources() []Source { return a.Spec.Rendered() }

// Rendered returns the sources that count: Argo CD prefers sourceHydrator to sources, and sources to source.
func (s Spec) Rendered() []Source {
	if s.SourceHydrator != nil {
		return []Source{s.SourceHydrator.DrySource}
	}
	return Sources{s.Source, s.Sources}.List()
}

// SourcePath is where the rendered source with this index stands below spec.
func (s Spec) SourcePath(index int) values.Path {
	switch {
	case s.SourceHydrator != nil:
		return values.Path{values.Key("sourceHydrator"), values.Key("drySource")}
	case len(s.Sources) > 0:
		return values.Path{values.Key("sources"), values.Index(index)}
	default:
		return values.Path{values.Key("source")}
	}
}

// Normalized drops the settings that say nothing, such as directory: {recurse: false}, as Argo CD's controller does.
func (s Source) Normalized() Source {
	s.Helm = unlessEmpty(s.Helm)
	s.Kustomize = unlessEmpty(s.Kustomize)
	s.Directory = unlessEmpty(s.Directory)
	return s
}

func unlessEmpty[T any](settings *T) *T {
	if equality.Semantic.DeepEqual(settings, new(T)) {
		return nil
	}
	return settings
}

// UsesPlugin reports whether helmbridge renders the source. A plugin.yaml with a version gives the name a suffix.
func (s Source) UsesPlugin() bool {
	return s.Plugin != nil && (s.Plugin.Name == PluginName || strings.HasPrefix(s.Plugin.Name, PluginName+"-"))
}

// Automated reports whether the application controller syncs by itself.
func (a *Application) Automated() bool {
	automated := a.Spec.SyncPolicy.Automated
	return automated != nil && (automated.Enabled == nil || *automated.Enabled)
}

// Prunes reports whether an automated sync deletes what is no longer rendered.
func (a *Application) Prunes() bool {
	return a.Spec.SyncPolicy.Automated != nil && a.Spec.SyncPolicy.Automated.Prune
}

// InstanceName is how Argo CD, which runs in argoCDNamespace, names the Application to plugins and in its cache.
func (a *Application) InstanceName(argoCDNamespace string) string {
	if a.Namespace == "" || a.Namespace == argoCDNamespace {
		return a.Name
	}
	return a.Namespace + "_" + a.Name
}
