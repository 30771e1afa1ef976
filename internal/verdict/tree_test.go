package verdict

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

func TestALaterEntryLeavesAnEarlierOneItsApplications(t *testing.T) {
	generated := func(name, project string) *argocd.Application {
		owners := []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "tenants"}}
		return &argocd.Application{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: owners}, Spec: argocd.Spec{Project: project}}
	}
	w := &Watcher{surveyedAt: time.Now()}
	change := &Change{ID: kube.ID{Kind: kube.ConfigMap, Name: "tenants"}}
	untouched, altered, added := generated("untouched", "a"), generated("altered", "b"), generated("added", "a")
	for _, apps := range [][]*argocd.Application{{untouched, generated("altered", "a")}, {untouched, altered, added}} {
		w.survey = &argocd.Survey{Apps: apps}
		w.keepBaseline(t.Context(), change.ID)
	}
	o := (&judging{Watcher: w, origins: map[*Change]*origin{}}).originOf(change)
	for app, want := range map[*argocd.Application]bool{untouched: false, altered: true, added: true} {
		if got := o.countsApp(app); got != want {
			t.Errorf("%s counts: %t", app.Name, got)
		}
	}
}
