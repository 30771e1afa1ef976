package publish

import (
	"os"
	"strings"
)

// runners are told by their marker, a variable. Each of the facts is a word and the variable that it introduces.
var runners = []struct{ name, marker, facts string }{
	{"HCP Terraform", "TFC_RUN_ID", "run TFC_RUN_ID, workspace TFC_WORKSPACE_NAME, commit TFC_CONFIGURATION_VERSION_GIT_COMMIT_SHA"},
	{"Atlantis", "ATLANTIS_TERRAFORM_VERSION", "request PULL_NUM, workspace WORKSPACE, folder DIR, commit HEAD_COMMIT"},
	{"GitHub Actions", "GITHUB_RUN_ID", "run GITHUB_RUN_ID, repository GITHUB_REPOSITORY, workspace TF_WORKSPACE, commit GITHUB_SHA"},
	{"GitLab", "GITLAB_CI", "pipeline CI_PIPELINE_ID, project CI_PROJECT_PATH, workspace TF_WORKSPACE, commit CI_COMMIT_SHA"},
}

// DefaultCause is what the environment says of this run, or "".
func DefaultCause() string {
	if cause := os.Getenv("HELMBRIDGE_CHANGE_CAUSE"); cause != "" {
		return cause
	}
	for _, runner := range runners {
		parts := []string{runner.name}
		for fact := range strings.SplitSeq(runner.facts, ", ") {
			if word, variable, _ := strings.Cut(fact, " "); os.Getenv(variable) != "" {
				parts = append(parts, word+" "+os.Getenv(variable))
			}
		}
		if os.Getenv(runner.marker) != "" {
			return strings.Join(parts, ", ")
		}
	}
	return ""
}
