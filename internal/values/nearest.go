package values

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// DidYouMean returns a sentence, with a space in front, that names the candidate which is near to name. It is empty if none is.
func DidYouMean(name string, candidates []string) string {
	nearest := ""
	least := 0
	for _, candidate := range candidates {
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if nearest == "" || distance < least {
			nearest = candidate
			least = distance
		}
	}
	if nearest == "" || least > 2 || 2*least > len(nearest) {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", nearest)
}
