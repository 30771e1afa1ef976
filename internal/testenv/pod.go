package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podArguments does a kubelet's part for the first container of a pod: it mounts its Secrets below dir,
// and returns its arguments with those paths.
func (c *Cluster) podArguments(ctx context.Context, namespace string, pod corev1.PodSpec, dir string) ([]string, error) {
	container := pod.Containers[0]
	var replacements []string
	for _, mount := range container.VolumeMounts {
		replacements = append(replacements, mount.MountPath, filepath.Join(dir, mount.Name))
	}
	for _, volume := range pod.Volumes {
		if err := c.mountSecret(ctx, namespace, volume, filepath.Join(dir, volume.Name)); err != nil {
			return nil, err
		}
	}
	var args []string
	for _, arg := range container.Args {
		args = append(args, strings.NewReplacer(replacements...).Replace(arg))
	}
	return args, nil
}

func (c *Cluster) mountSecret(ctx context.Context, namespace string, volume corev1.Volume, dir string) error {
	secret, err := c.Client.CoreV1().Secrets(namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
	optional := volume.Secret.Optional != nil && *volume.Secret.Optional
	if optional && apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, item := range volume.Secret.Items {
		content, found := secret.Data[item.Key]
		switch {
		case found:
			err = os.WriteFile(filepath.Join(dir, item.Path), content, 0o600)
		case !optional:
			err = fmt.Errorf("the Secret %s has no key %s, so the pod would not start", secret.Name, item.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
