package publish

import (
	"regexp"
	"testing"
)

func TestDefaultCause(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"": {"WORKSPACE": "/home/jenkins"},
		"HCP Terraform, run run-1, workspace prod, commit abc": {
			"TFC_RUN_ID": "run-1", "TFC_WORKSPACE_NAME": "prod", "TFC_CONFIGURATION_VERSION_GIT_COMMIT_SHA": "abc",
		},
		"Atlantis, workspace default, folder /repos/7": {"ATLANTIS_TERRAFORM_VERSION": "1.15.5", "WORKSPACE": "default", "DIR": "/repos/7"},
		"GitLab, pipeline 7, commit abc":               {"GITLAB_CI": "true", "CI_PIPELINE_ID": "7", "CI_COMMIT_SHA": "abc"},
		"by hand":                                      {"HELMBRIDGE_CHANGE_CAUSE": "by hand", "GITHUB_RUN_ID": "7"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Setenv("HELMBRIDGE_CHANGE_CAUSE", "")
			for _, runner := range runners {
				for _, variable := range regexp.MustCompile(`[A-Z_]+`).FindAllString(runner.marker+" "+runner.facts, -1) {
					t.Setenv(variable, "")
				}
			}
			for name, value := range env {
				t.Setenv(name, value)
			}
			if got := DefaultCause(); got != want {
				t.Errorf("got %q", got)
			}
		})
	}
}
