package values

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the candidate that name is most likely a misspelling of, or
// "" if there are no candidates.
func Nearest(name string, candidates []string) string {
	best, bestDistance := "", 0
	for _, c := range candidates {
		d := levenshtein.Distance(strings.ToLower(name), strings.ToLower(c), nil)
		if best == "" || d < bestDistance {
			best, bestDistance = c, d
		}
	}
	return best
}
