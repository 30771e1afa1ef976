package kube

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

// CheckNamespacePattern refuses a name or a pattern that could match nothing.
func CheckNamespacePattern(pattern string) error {
	if !IsNamespacePattern(pattern) {
		return CheckNamespace(pattern)
	}
	if _, err := compileNamespacePattern(pattern); err != nil {
		return fmt.Errorf("%q is not a valid pattern of namespaces: %w", pattern, err)
	}
	return nil
}

// IsNamespacePattern tells a glob or a /regular expression/ from a name.
func IsNamespacePattern(namespace string) bool { return strings.ContainsAny(namespace, `*?[{/\`) }

func compileNamespacePattern(pattern string) (func(string) bool, error) {
	if len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
		expression, err := regexp.Compile(pattern[1 : len(pattern)-1])
		if err != nil {
			return nil, err
		}
		return expression.MatchString, nil
	}
	compiled, err := glob.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return compiled.Match, nil
}

// MatchesNamespace reports whether one of the names and patterns matches.
func MatchesNamespace(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, err := compileNamespacePattern(pattern)
		return err == nil && matches(namespace)
	})
}
