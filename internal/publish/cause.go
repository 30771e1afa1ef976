package publish

import (
	"os"
	"strings"
)

// runners are told by their marker, a variable. The facts say which run it is, as pairs of a word and its variable.
var runners = []struct {
	name, marker string
	facts        [][2]string
}{
	{"HCP Terraform", "TFC_RUN_ID", [][2]string{{"run", "TFC_RUN_ID"}, {"workspace", "TFC_WORKSPACE_NAME"}, {"commit", "TFC_CONFIGURATION_VERSION_GIT_COMMIT_SHA"}}},
	{"Atlantis", "ATLANTIS_TERRAFORM_VERSION", [][2]string{{"pull request", "PULL_NUM"}, {"workspace", "WORKSPACE"}, {"folder", "DIR"}, {"commit", "HEAD_COMMIT"}}},
	{"GitHub Actions", "GITHUB_RUN_ID", [][2]string{{"run", "GITHUB_RUN_ID"}, {"repository", "GITHUB_REPOSITORY"}, {"workspace", "TF_WORKSPACE"}, {"commit", "GITHUB_SHA"}}},
	{"GitLab", "GITLAB_CI", [][2]string{{"pipeline", "CI_PIPELINE_ID"}, {"project", "CI_PROJECT_PATH"}, {"workspace", "TF_WORKSPACE"}, {"commit", "CI_COMMIT_SHA"}}},
}

// DefaultCause is what the environment says of this run, or "".
func DefaultCause() string {
	if cause := os.Getenv("HELMBRIDGE_CHANGE_CAUSE"); cause != "" {
		return cause
	}
	for _, runner := range runners {
		parts := []string{runner.name}
		for _, fact := range runner.facts {
			if value := os.Getenv(fact[1]); value != "" {
				parts = append(parts, fact[0]+" "+value)
			}
		}
		if os.Getenv(runner.marker) != "" {
			return strings.Join(parts, ", ")
		}
	}
	return ""
}
