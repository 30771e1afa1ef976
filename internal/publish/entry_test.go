package publish

import (
	"errors"
	"fmt"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// tenants has the entries a and b, and a key of somebody else.
func tenants() *kube.Object {
	return &kube.Object{
		Data: map[string][]byte{"a.yaml": {}, "b.yaml": {}, "foreign": {}},
		Annotations: map[string]string{
			EntryAnnotation.Of("helmbridge/a"):    `{"keys": ["a.yaml"], "projects": ["shop"], "allowOverridden": ["db.host"]}`,
			EntryAnnotation.Of("helmbridge/b"):    `{"keys": ["b.yaml", "lost.yaml"], "projects": ["blog", "shop"]}`,
			EntryAnnotation.Of("helmbridge/c"):    "damaged",
			HandoverAnnotation.Of("helmbridge/b"): `{"keys": ["b.yaml"]}`,
		},
	}
}

func TestAnEntryWritesOnlyFreeKeys(t *testing.T) {
	live := tenants()
	owner := OwnerOf(*live, Ledger{Manager: "helmbridge/a"}, nil)
	for name, c := range map[string]struct {
		key   string
		taken bool
	}{
		"its own": {"a.yaml", false}, "a new one": {"c.yaml", false}, "another entry's": {"b.yaml", true},
		"another entry's that was removed by hand": {"lost.yaml", true}, "a foreign one": {"foreign", true},
	} {
		if err := owner.CheckEntry(live, []string{c.key}, []string{"a.yaml"}); errors.Is(err, kube.ErrExists) != c.taken {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWhatEntriesTell(t *testing.T) {
	live := tenants()
	handedOver := func(key string) string {
		manager, _ := FindHandover(live, []string{key})
		return manager
	}
	_, unowned := RestoredKeys(live, map[string][]byte{"gone.yaml": {}})
	for name, c := range map[string]struct{ got, want any }{
		"the grant is the union":        {OwnerOf(*live, Ledger{Manager: "helmbridge/a"}, nil).Grant([]string{"zoo"}), "[blog shop zoo]"},
		"a grant leaves with its entry": {OwnerOf(*live, Ledger{Manager: "helmbridge/b"}, nil).Grant(nil), "[shop]"},
		"keys find an entry":            {OwnerOf(*live, Ledger{Keys: []string{"b.yaml"}}, nil).Manager, "helmbridge/b"},
		"an override of its own key":    {AllowedOverrides(live, "a.yaml"), "[db.host]"},
		"an override of another's key":  {AllowedOverrides(live, "b.yaml"), "[]"},
		"a handover of the same key":    {handedOver("b.yaml"), "helmbridge/b"},
		"a handover of another key":     {handedOver("c.yaml"), ""},
		"a rollback to a key of nobody": {unowned != nil, "true"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
