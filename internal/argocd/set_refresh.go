package argocd

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Refresh makes the ApplicationSet controller look up the present commit, and returns the set's next version.
// It first removes what an earlier failure has left, so that any error that follows is a new one.
func (s *ApplicationSet) Refresh(ctx context.Context, client *kube.Client) (latest *ApplicationSet, err error) {
	annotate := func(value *string) error {
		latest = &ApplicationSet{}
		patch := map[string]map[string]map[string]*string{"metadata": {"annotations": {SetRefreshAnnotation: value}}}
		return client.Patch(ctx, s.Target(), types.MergePatchType, patch, latest)
	}
	if s.Failure() != nil {
		status := s.Target()
		status.Subresource = "status"
		err = client.PatchVersion(ctx, status, s.ResourceVersion, []kube.PatchOperation{{Op: "remove", Path: "/status/conditions"}}, &ApplicationSet{})
	}
	if err == nil && !s.Idle() {
		err = annotate(nil)
	}
	if err == nil {
		err = annotate(new("true"))
	}
	return latest, withRule(err, s.Namespace, "applicationsets, applicationsets/status", "get, patch")
}
