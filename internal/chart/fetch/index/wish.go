package index

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// wish is the version or range that was asked for.
type wish struct {
	text       string
	constraint *semver.Constraints
}

func parseWish(text string) (wish, error) {
	constraint, err := semver.NewConstraint(cmp.Or(text, "*"))
	if err != nil {
		return wish{}, fmt.Errorf("%q is neither a version nor a range", text)
	}
	return wish{text: text, constraint: constraint}, nil
}

// Pick chooses among bare versions, such as a registry's tags, as Find does.
func Pick(versions []string, version string) (string, error) {
	wanted, err := parseWish(version)
	if err != nil {
		return "", err
	}
	i, err := wanted.pick(versions)
	if err != nil {
		return "", err
	}
	return versions[i], nil
}

type ranked struct {
	position int
	version  *semver.Version
}

// rank orders versions, newest first. Equal ones fall as Helm's unstable sort
// leaves them, so this must be the same algorithm.
func rank(versions []string) []ranked {
	order := make([]ranked, 0, len(versions))
	for i, text := range versions {
		if version, err := semver.NewVersion(text); err == nil {
			order = append(order, ranked{i, version})
		}
	}
	sort.Slice(order, func(a, b int) bool { return order[b].version.LessThan(order[a].version) })
	return order
}

// matches returns the exact matches, or failing those the ones in range.
func (w wish) matches(order []ranked) []ranked {
	exact := slices.DeleteFunc(slices.Clone(order), func(r ranked) bool { return r.version.Original() != w.text })
	if len(exact) > 0 {
		return exact
	}
	return slices.DeleteFunc(slices.Clone(order), func(r ranked) bool { return !w.constraint.Check(r.version) })
}

func (w wish) pick(versions []string) (position int, err error) {
	order := rank(versions)
	if matches := w.matches(order); len(matches) > 0 {
		return matches[0].position, nil
	}
	if len(order) == 0 {
		return 0, errors.New("the repository has no valid version of the chart")
	}
	var newest []string
	for _, r := range order[:min(len(order), 5)] {
		newest = append(newest, r.version.Original())
	}
	if w.text == "" {
		return 0, fmt.Errorf("it has only pre-releases (newest: %s). Name a version, or set devel", strings.Join(newest, ", "))
	}
	return 0, fmt.Errorf("no version matches %q (newest: %s)", w.text, strings.Join(newest, ", "))
}
