package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/sidecar"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// clusterFlags say which cluster to ask, and where things are in it.
type clusterFlags struct {
	kubeconfig, context string
	scope               argocd.Scope
}

func (c *clusterFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: KUBECONFIG, then ~/.kube/config)")
	f.StringVar(&c.context, "context", "", "kubeconfig context (default: the current one)")
	f.StringVar(&c.scope.ValuesNamespace, "values-namespace", cmp.Or(os.Getenv(sidecar.EnvNamespace), source.DefaultNamespace),
		"`namespace` of objects and sources that name none")
	f.StringVar(&c.scope.Namespace, "argocd-namespace", cmp.Or(os.Getenv("HELMBRIDGE_ARGOCD_NAMESPACE"), argocd.DefaultNamespace), "Argo CD's `namespace`")
}

// registerSearch is register for a command that looks for consumers.
func (c *clusterFlags) registerSearch(cmd *cobra.Command) {
	c.register(cmd)
	cmd.Flags().StringSliceVar(&c.scope.ApplicationNamespaces, "application-namespaces", sidecar.EnvList("HELMBRIDGE_APPLICATION_NAMESPACES"),
		"further `namespaces` of Applications, or globs, separated by commas")
}

func (c *clusterFlags) cluster() *kube.Client {
	config := kube.Config{Paths: kube.UserPaths(), Context: c.context}
	if c.kubeconfig != "" {
		config.Paths = []string{c.kubeconfig}
	}
	return kube.New(config)
}

// objects checks the flags, and reads arguments of the form KIND/[NAMESPACE/]NAME.
func (c *clusterFlags) objects(args []string) ([]kube.ID, error) {
	for _, pattern := range c.scope.ApplicationNamespaces {
		if err := kube.CheckNamespacePattern(pattern); err != nil {
			return nil, fmt.Errorf("--application-namespaces: %w", err)
		}
	}
	kinds := map[string]kube.Kind{
		"configmap": kube.ConfigMap, "configmaps": kube.ConfigMap, "config_map": kube.ConfigMap, "cm": kube.ConfigMap,
		"secret": kube.Secret, "secrets": kube.Secret,
	}
	var ids []kube.ID
	for _, arg := range args {
		kind, rest, _ := strings.Cut(arg, "/")
		id := kube.ID{Kind: kinds[strings.ToLower(kind)]}
		if id.Kind == "" || rest == "" {
			return nil, fmt.Errorf("%q is not of the form configmap/NAME or secret/NAME", arg)
		}
		var err error
		if id.Namespace, id.Name, err = splitName(rest, c.scope.ValuesNamespace); err != nil {
			return nil, fmt.Errorf("%s: %w", arg, err)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// objectArgument spells an object as the command line takes it.
func objectArgument(id kube.ID, valuesNamespace string) string {
	return strings.ToLower(string(id.Kind)) + "/" + strings.TrimPrefix(id.Namespace+"/"+id.Name, valuesNamespace+"/")
}

// splitName reads [NAMESPACE/]NAME.
func splitName(text, defaultNamespace string) (namespace, name string, err error) {
	namespace, name, found := strings.Cut(text, "/")
	if !found {
		name = text
		namespace = defaultNamespace
	}
	return namespace, name, cmp.Or(kube.CheckNamespace(namespace), kube.CheckName(name))
}

// withClusterHint names the flag that is missing.
func withClusterHint(err error) error {
	if errors.Is(err, kube.ErrNotConfigured) {
		return fmt.Errorf("%w. Give --kubeconfig, or set KUBECONFIG", err)
	}
	return err
}
