package argocd

import (
	"context"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// AppProject is the part of Argo CD's AppProject that says which Applications may use it.
type AppProject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		SourceRepos, SourceNamespaces []string
		SyncWindows                   []SyncWindow
	}
}

// AppProjectList holds the AppProjects in Argo CD's namespace. It is empty if they cannot be read.
type AppProjectList []AppProject

// Admission is an AppProject's verdict on an Application that claims to belong to it.
type Admission int

// The verdicts.
const (
	// AdmissionUnknown is refreshed and waited for, but nothing that it names may be fetched.
	AdmissionUnknown Admission = iota
	Admitted
	// SourcesRefused belongs to the project, but names a repository that is not in its sourceRepos.
	SourcesRefused
	Refused
)

// AppProjects lists the AppProjects. After an error the empty list is still of use.
func (s Scope) AppProjects(ctx context.Context, client *kube.Client) (AppProjectList, error) {
	var list struct{ Items AppProjectList }
	if err := client.Read(ctx, kube.Target{Resource: AppProjects, Namespace: s.Namespace}, &list); err != nil {
		return nil, err
	}
	return list.Items, nil
}

// WithInherited adds what Argo CD adds to sourceRepos: a project's own repositories, and those of its global projects.
// It looks for them only if an Application is not admitted without them, and what cannot be read adds nothing.
func (s *Survey) WithInherited(ctx context.Context, client *kube.Client) *Survey {
	if len(s.Projects) == 0 || !slices.ContainsFunc(s.Apps, func(app *Application) bool { return s.Projects.Admit(app) != Admitted }) {
		return s
	}
	return s.withProjects(s.Projects.withInherited(ctx, client, s.Namespace))
}

func (l AppProjectList) withInherited(ctx context.Context, client *kube.Client, namespace string) AppProjectList {
	scoped := map[string][]string{}
	repositories := kube.Secret.In(namespace)
	repositories.Labels = "argocd.argoproj.io/secret-type=repository"
	_, _ = kube.List(ctx, client, repositories, func(secret corev1.Secret) {
		project := string(secret.Data["project"])
		scoped[project] = append(scoped[project], string(secret.Data["url"]))
	})
	var globals []struct {
		ProjectName   string
		LabelSelector metav1.LabelSelector
	}
	if settings, err := client.Get(ctx, kube.ID{Kind: kube.ConfigMap, Namespace: namespace, Name: "argocd-cm"}); err == nil {
		_ = yaml.Unmarshal(settings.Data["globalProjects"], &globals)
	}
	extended := slices.Clone(l)
	for i, p := range l {
		admitted := slices.Concat(p.Spec.SourceRepos, scoped[p.Name])
		for _, global := range globals {
			selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
			parent := slices.IndexFunc(l, func(other AppProject) bool { return other.Name == global.ProjectName })
			if err == nil && parent >= 0 && selector.Matches(labels.Set(p.Labels)) {
				admitted = append(admitted, l[parent].Spec.SourceRepos...)
			}
		}
		extended[i].Spec.SourceRepos = admitted
	}
	return extended
}

// Admit judges the Application's namespace and its sources.
func (l AppProjectList) Admit(app *Application) Admission {
	i := slices.IndexFunc(l, func(p AppProject) bool { return p.Name == app.Project() })
	switch {
	case i >= 0 && l[i].admits(app):
		return Admitted
	// A global project can admit more, so an Application that the controller works on must not be passed over.
	case len(l) == 0 || app.Reconciled() && !app.Rejected():
		return AdmissionUnknown
	case i >= 0 && l[i].admitsNamespace(app) && app.Rejected():
		return SourcesRefused
	default:
		return Refused
	}
}

func (p AppProject) admits(app *Application) bool {
	return p.admitsNamespace(app) && !slices.ContainsFunc(app.Sources(), func(s Source) bool { return !p.admitsRepository(s.RepoURL) })
}

func (p AppProject) admitsNamespace(app *Application) bool {
	return app.Namespace == p.Namespace || kube.MatchesNamespace(p.Spec.SourceNamespaces, app.Namespace)
}

// admitsRepository follows Argo CD, where a deny rule that does not match counts as an allow.
func (p AppProject) admitsRepository(url string) bool {
	admitted := false
	for _, rule := range p.Spec.SourceRepos {
		pattern, denies := strings.CutPrefix(rule, "!")
		compiled, err := glob.Compile(NormalizeRepository(pattern), '/')
		matches := rule == "*" || err == nil && compiled.Match(NormalizeRepository(url))
		if denies && matches {
			return false
		}
		admitted = admitted || denies || matches
	}
	return admitted
}

// NormalizeRepository removes the differences that Argo CD ignores: case, a final .git, and the spelling of SSH.
func NormalizeRepository(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	if strings.Contains(url, "@") && !strings.Contains(url, "://") {
		url = strings.Replace(url, ":", "/", 1)
	}
	return strings.TrimPrefix(strings.TrimSuffix(url, ".git"), "ssh://")
}
