package reposerver

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

const severalTools = "has more than one of helm, plugin, kustomize and directory"

var validRef = regexp.MustCompile(`^[\w-]*$`)

// CheckSpec refuses what makes Argo CD render none of an Application's sources.
func CheckSpec(app *argocd.Application) error {
	refs := map[string]bool{}
	for i, src := range app.Sources() {
		var fault string
		switch {
		case src.RepoURL == "":
			fault = "has no repoURL"
		case src.Path == "" && src.Chart == "" && (src.Ref == "" || len(app.Spec.Sources) == 0):
			fault = "has neither path nor chart"
		case src.Chart != "" && src.TargetRevision == "":
			fault = "names a chart without targetRevision"
		case !validRef.MatchString(src.Ref):
			fault = "has a ref with other characters than letters, digits, _ and -"
		case refs[src.Ref]:
			fault = "has the ref of an earlier source"
		case hasSeveralTools(src.Normalized()):
			fault = severalTools
		}
		if fault != "" {
			return fmt.Errorf("%s %s, which Argo CD refuses", app.Spec.SourcePath(i), fault)
		}
		refs[src.Ref] = src.Ref != ""
	}
	return nil
}

func hasSeveralTools(src argocd.Source) bool {
	tools := []bool{src.Helm != nil, src.Plugin != nil, src.Kustomize != nil, src.Directory != nil}
	return len(slices.DeleteFunc(tools, func(named bool) bool { return !named })) > 1
}
