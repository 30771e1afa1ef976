package testenv

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podArguments does a kubelet's part for the first container of a pod: it mounts its Secrets below dir,
// and returns its arguments with those paths, and with its variables filled in from ConfigMaps.
func (c *Cluster) podArguments(ctx context.Context, namespace string, pod corev1.PodSpec, dir string) ([]string, error) {
	container := pod.Containers[0]
	variables, err := c.podVariables(ctx, namespace, container)
	if err != nil {
		return nil, err
	}
	var replacements []string
	for name, value := range variables {
		replacements = append(replacements, "$("+name+")", value)
	}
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

func (c *Cluster) podVariables(ctx context.Context, namespace string, container corev1.Container) (map[string]string, error) {
	configMaps := c.Client.CoreV1().ConfigMaps(namespace)
	variables := map[string]string{}
	for _, from := range container.EnvFrom {
		all, err := configMaps.Get(ctx, from.ConfigMapRef.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		maps.Copy(variables, all.Data)
	}
	for _, variable := range container.Env {
		optional := variable.ValueFrom.ConfigMapKeyRef
		all, err := configMaps.Get(ctx, optional.Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if value, found := all.Data[optional.Key]; found {
			variables[variable.Name] = value
		}
	}
	return variables, nil
}

func (c *Cluster) mountSecret(ctx context.Context, namespace string, volume corev1.Volume, dir string) error {
	secret, err := c.Client.CoreV1().Secrets(namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, item := range volume.Secret.Items {
		if err := os.WriteFile(filepath.Join(dir, item.Path), secret.Data[item.Key], 0o600); err != nil {
			return err
		}
	}
	return nil
}
