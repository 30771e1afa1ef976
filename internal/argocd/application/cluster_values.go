package application

import (
	"context"
	"errors"
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// ClusterValues is one annotation on an Argo CD cluster Secret, which an
// ApplicationSet's cluster generator can pass to a chart.
type ClusterValues struct {
	Client                   *kube.Client
	Namespace, Cluster, Name string
}

// Annotation is the annotation's key.
func (c ClusterValues) Annotation() string { return "values." + protocol.AnnotationPrefix + c.Name }

// CheckClusterValues refuses values that are too large for the annotation.
func CheckClusterValues(text []byte) error { return checkEmbedded(string(text)) }

func (c ClusterValues) id() kube.ID {
	return kube.ID{Kind: kube.Secret, Namespace: c.Namespace, Name: c.Cluster}
}

// Get returns the annotation; found is false if the Secret lacks it.
func (c ClusterValues) Get(ctx context.Context) (text string, found bool, err error) {
	secret, err := c.Client.Get(ctx, c.id())
	if err != nil {
		return "", false, err
	}
	text, found = secret.Annotations[c.Annotation()]
	return text, found, nil
}

// Set writes the annotation. With create, one that exists is kube.ErrExists.
func (c ClusterValues) Set(ctx context.Context, text string, create bool) error {
	secret, err := c.Client.Get(ctx, c.id())
	if errors.Is(err, kube.ErrNotFound) {
		return fmt.Errorf("%w. cluster is the name of the Secret that registers the cluster with Argo CD", err)
	} else if err != nil {
		return err
	}
	if secret.Labels["argocd.argoproj.io/secret-type"] != "cluster" {
		return fmt.Errorf("%s is not an Argo CD cluster: it lacks the label argocd.argoproj.io/secret-type=cluster", c.id())
	}
	if _, found := secret.Annotations[c.Annotation()]; found && create {
		return fmt.Errorf("the annotation %s on %s %w", c.Annotation(), c.id(), kube.ErrExists)
	}
	_, err = c.Client.Annotate(ctx, c.id(), c.Annotation(), text)
	return err
}

// Remove deletes the annotation and nothing else.
func (c ClusterValues) Remove(ctx context.Context) error {
	if err := c.Client.RemoveAnnotations(ctx, c.id(), "", c.Annotation()); !errors.Is(err, kube.ErrNotFound) {
		return err
	}
	return nil
}
