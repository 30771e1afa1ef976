package helm

import (
	"encoding/json"
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Convert copies t with the types that Helm gives to templates. Numbers become float64, as from a file, but those at the
// paths in integers become int64, as from --set. The copy also restores the empty lists and maps that reach a worker as nil.
func Convert(t values.Tree, integers []values.Path) (converted values.Tree, failure error) {
	whole := map[string]bool{}
	for _, p := range integers {
		whole[p.String()] = true
	}
	converted = values.Map(t, func(p values.Path, v any) any {
		number, isNumber := v.(json.Number)
		if !isNumber {
			return v
		}
		if n, err := number.Int64(); err == nil && len(whole) > 0 && whole[p.String()] {
			return n
		}
		f, err := number.Float64()
		if err != nil {
			failure = fmt.Errorf("%s is a number outside Helm's range; quote it", p)
		}
		return f
	})
	return converted, failure
}

// Strings appends every string value in v to list.
func Strings(list []string, v any) []string {
	values.Walk(v, func(_ values.Path, item any) {
		if text, isText := item.(string); isText {
			list = append(list, text)
		}
	})
	return list
}
