package history

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

func TestRollbackTarget(t *testing.T) {
	content := func(text string) map[string][]byte { return map[string][]byte{"key": []byte(text)} }
	revisions := []Revision{{Number: 5, Data: content("b")}, {Number: 4, Data: content("b")}, {Number: 3, Action: Deleted}, {Number: 2, Data: content("a")}}
	for name, c := range map[string]struct {
		kept   int
		live   string
		number int64
		want   string
	}{
		"past a grant and a deletion": {4, "b", 0, "2 <nil>"},
		"an unrecorded change":        {4, "c", 0, "5 <nil>"},
		"by number":                   {4, "b", 4, "4 <nil>"},
		"a deletion":                  {4, "b", 3, "is a deletion"},
		"a pruned one":                {4, "b", 1, "is not kept"},
		"no other content":            {3, "b", 0, "no revision of it with other content"},
	} {
		r, err := RollbackTarget(revisions[:c.kept], &kube.Object{Data: content(c.live)}, c.number)
		if got := fmt.Sprint(r.Number, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
