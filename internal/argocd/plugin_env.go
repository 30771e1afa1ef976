package argocd

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// SourcesVariable in plugin.env holds the list of sources, for tools that cannot set parameters.
const SourcesVariable = "VALUES_SOURCES"

// BuildVariables are what Argo CD expands in plugin.env and in a Helm source. argoCDNamespace is Argo CD's own.
func BuildVariables(app *Application, src Source, argoCDNamespace, revision string) map[string]string {
	return map[string]string{
		"ARGOCD_APP_NAME":                   app.InstanceName(argoCDNamespace),
		"ARGOCD_APP_NAMESPACE":              app.Spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           app.Project(),
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:min(len(revision), 7)],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:min(len(revision), 8)],
		"ARGOCD_APP_SOURCE_REPO_URL":        src.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            src.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": src.TargetRevision,
	}
}

// Expand replaces variables as Argo CD does: an unknown one is empty, and $$ is a dollar sign.
func Expand(text string, variables map[string]string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return "$"
		}
		return variables[name]
	})
}

// PlainKubeVersion drops what a vendor adds, as in v1.34.1-eks-3abbec1, which Argo CD does before it runs Helm.
// A chart would take such a version for a pre-release, which fails most of its comparisons.
func PlainKubeVersion(text string) string {
	if parsed, err := version.ParseGeneric(text); err == nil {
		return parsed.String()
	}
	return text
}

// Expanded returns the settings as the plugin gets them. Argo CD expands env, and leaves parameters as they are.
func (p Plugin) Expanded(variables map[string]string) Plugin {
	p.Env = slices.Clone(p.Env)
	for i := range p.Env {
		p.Env[i].Value = Expand(p.Env[i].Value, variables)
	}
	return p
}

// Options reads all that expanded settings tell the plugin.
func (p Plugin) Options() (render.Options, error) {
	if err := refuseOtherPluginsSettings(p.Env); err != nil {
		return render.Options{}, err
	}
	options, err := DecodeParameters(p.Parameters)
	if err != nil {
		return render.Options{}, err
	}
	if _, inEnv := p.variable(SourcesVariable); inEnv {
		options.Sources, err = p.ValuesSources()
	}
	return options, err
}

// ValuesSources decodes the list of sources in expanded settings, whatever else they hold.
func (p Plugin) ValuesSources() ([]source.Source, error) {
	parameters := slices.DeleteFunc(slices.Clone(p.Parameters), func(p Parameter) bool { return p.Name != SourcesParameter })
	text, inEnv := p.variable(SourcesVariable)
	switch {
	case inEnv && len(parameters) > 0:
		return nil, fmt.Errorf("both the parameter %s and %s in plugin.env list sources; keep one", SourcesParameter, SourcesVariable)
	case inEnv:
		return source.Parse(SourcesVariable, []byte(text))
	default:
		options, err := DecodeParameters(parameters)
		return options.Sources, err
	}
}

// variable returns the last entry of that name, which is the one that reaches the plugin.
func (p Plugin) variable(name string) (value string, found bool) {
	for _, entry := range slices.Backward(p.Env) {
		if entry.Name == name {
			return entry.Value, true
		}
	}
	return "", false
}

// otherPluginsSettings are the names by which the common Helm plugins and wrappers take what changes a render.
var otherPluginsSettings = []struct {
	name   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^(LOVELY_)?(HELM_(EXTRA_)?VALUES?|VALUES?)_?FILES?$`), "Write each file as {file: PATH} in valuesSources"},
	{regexp.MustCompile(`^(LOVELY_)?HELM_(EXTRA_)?VALUES$`), "Write values as {inline: …} in valuesSources, and a file as {file: PATH}"},
	{
		regexp.MustCompile(`^(LOVELY_)?HELM_(EXTRA_|TEMPLATE_)?(ARGS|ARGUMENTS|FLAGS|OPTS|OPTIONS|PARAMS|PARAMETERS|SET(_STRING|_FILE|_VALUES)?)$`),
		"In valuesSources, write -f as {file: PATH} and --set as {inline: VALUE, under: NAME}; other flags have parameters such as skipCrds",
	},
	{regexp.MustCompile(`^(LOVELY_HELM_NAME|HELM_RELEASE(_NAME)?)$`), "Write the parameter releaseName"},
	{regexp.MustCompile(`^LOVELY_(HELM|KUSTOMIZE)_(MERGE|PATCH)$`), "Write values as {inline: …} in valuesSources, and patches in the parameter patches"},
	{regexp.MustCompile(`^(ARGOCD_ENV_)?VALUES?_?SOURCES?$`), "Spell it " + SourcesVariable},
	{regexp.MustCompile(`^HELMBRIDGE_HELM_VERSION$`), "That is a variable of the sidecar itself. Write the parameter helmVersion"},
}

// refuseOtherPluginsSettings stops a migration that left them behind from deploying the chart's defaults.
func refuseOtherPluginsSettings(env []EnvEntry) error {
	for _, entry := range env {
		if entry.Name == SourcesVariable || strings.TrimSpace(entry.Value) == "" {
			continue
		}
		for _, setting := range otherPluginsSettings {
			if setting.name.MatchString(strings.ToUpper(entry.Name)) {
				return fmt.Errorf("plugin.env has %s, which helmbridge does not read, so the render would lack what it sets. %s, and remove %[1]s",
					entry.Name, setting.advice)
			}
		}
	}
	return nil
}
