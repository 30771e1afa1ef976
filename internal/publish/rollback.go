package publish

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// RestoredKeysAnnotation lists the keys that rollbacks have brought back since Terraform's last write. No state knows of them otherwise.
const RestoredKeysAnnotation = "helmbridge.io/restored-keys"

// Restored returns those of the keys in RestoredKeysAnnotation that the object has.
func Restored(o *kube.Object) []string {
	return slices.DeleteFunc(strings.Split(o.Annotations[RestoredKeysAnnotation], ","), func(key string) bool { return o.Data[key] == nil })
}

// RestoredKeys returns what RestoredKeysAnnotation lists once live has this content.
// In a shared object it refuses a key that no entry owns, since no plan would show it.
func RestoredKeys(live *kube.Object, content map[string][]byte) ([]string, error) {
	added := without(slices.Sorted(maps.Keys(content)), slices.Collect(maps.Keys(live.Data)))
	entries := Entries(live)
	for _, entry := range entries {
		added = without(added, entry.Keys)
	}
	if len(entries) > 0 && len(added) > 0 {
		return nil, fmt.Errorf("that revision has the keys %s, which no entry of the shared object owns now. Add them in Terraform", strings.Join(added, ", "))
	}
	return append(Restored(live), added...), nil
}
