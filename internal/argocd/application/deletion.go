package application

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Deletion is an Application that is expected to go. Its JSON lets a later run wait again.
type Deletion struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// DeletionsOf expects each of the Applications to go.
func DeletionsOf(apps ...*argocd.Application) (deletions []Deletion) {
	for _, app := range apps {
		deletions = append(deletions, Deletion{app.Namespace, app.Name, app.UID})
	}
	return deletions
}

// read returns nil once the Application is gone, even if another has taken its name.
func (d Deletion) read(ctx context.Context, client *kube.Client) (*argocd.Application, error) {
	app := &argocd.Application{}
	err := client.Read(ctx, kube.Target{Resource: argocd.Applications, Namespace: d.Namespace, Name: d.Name}, app)
	if errors.Is(err, kube.ErrNotFound) || errors.Is(err, kube.ErrNoResource) || err == nil && app.UID != d.UID {
		return nil, nil
	}
	return app, err
}

// AwaitGone returns the Applications that are still there after the time-out.
func AwaitGone(ctx context.Context, client *kube.Client, deletions []Deletion, timeout time.Duration) (staying []*argocd.Application, err error) {
	// All must go, so it is enough to look at one until that has. A failed reading is repeated, and the last one decides.
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		for len(deletions) > 0 {
			if app, err := deletions[0].read(ctx, client); app != nil || err != nil {
				return errors.Is(err, kube.ErrForbidden), nil
			}
			deletions = deletions[1:]
		}
		return true, nil
	})
	for _, deletion := range deletions {
		app, err := deletion.read(ctx, client)
		if err != nil {
			return nil, err
		} else if app != nil {
			staying = append(staying, app)
		}
	}
	return staying, nil
}
