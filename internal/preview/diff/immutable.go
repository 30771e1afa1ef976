package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// immutableFields matches, for each built-in kind, the start of the paths that the API server refuses to update.
var immutableFields = map[string]*regexp.Regexp{
	"apps/Deployment":                       fields(`spec.selector`),
	"apps/DaemonSet":                        fields(`spec.selector`),
	"apps/ReplicaSet":                       fields(`spec.selector`),
	"apps/StatefulSet":                      fields(`spec.(selector|serviceName|volumeClaimTemplates|podManagementPolicy)`),
	"batch/Job":                             fields(`spec.(selector|template|completionMode|podFailurePolicy|successPolicy)`),
	"/Pod":                                  fields(`spec.(volumes|serviceAccountName|nodeSelector|(initC|c)ontainers\[[^]]*].(env|envFrom|args|command))`),
	"/Service":                              fields(`spec.clusterIP`),
	"/Secret":                               fields(`type`),
	"/PersistentVolumeClaim":                fields(`spec.(accessModes|storageClassName|volumeMode|volumeName|selector|dataSource|dataSourceRef)`),
	"/PersistentVolume":                     fields(`spec.(volumeMode|csi|nfs|local|hostPath)`),
	"rbac.authorization.k8s.io/RoleBinding": fields(`roleRef`),
	"rbac.authorization.k8s.io/ClusterRoleBinding":  fields(`roleRef`),
	"storage.k8s.io/StorageClass":                   fields(`provisioner|parameters|reclaimPolicy|volumeBindingMode`),
	"scheduling.k8s.io/PriorityClass":               fields(`value|preemptionPolicy`),
	"networking.k8s.io/IngressClass":                fields(`spec.controller`),
	"apiextensions.k8s.io/CustomResourceDefinition": fields(`spec.(scope|names.kind)`),
}

// sealedFields are those of a ConfigMap or Secret with immutable: true.
var sealedFields = fields(`data|stringData|binaryData|immutable|type`)

func fields(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)\b`) }

var listItem = regexp.MustCompile(`\[.*]`)

// Immutable lists the changed fields that the API server refuses to update, in its own words and so without a name from the chart.
func (c Change) Immutable() []string {
	pattern := immutableFields[c.Group+"/"+c.Kind]
	if c.Group == "" && c.Before["immutable"] == true {
		pattern = sealedFields
	}
	// Argo CD deletes these and creates them again.
	recreated := c.Hook || strings.Contains(values.TextAt(c.After, "metadata", "annotations", syncOptions), "Force=true")
	if pattern == nil || c.Action != Kept || recreated {
		return nil
	}
	var refused []string
	for _, field := range c.Changed {
		if found := pattern.FindString(field.Path.String()); found != "" {
			refused = append(refused, listItem.ReplaceAllString(found, "[]"))
		}
	}
	return slices.Compact(refused)
}
