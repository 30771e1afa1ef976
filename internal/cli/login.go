package cli

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
)

// newFetcher gives the login to the repository that --repo names, or else to the only host from which an Application in a file fetches.
func (in *inputs) newFetcher(app *argocd.Application, isFetched func(argocd.Source) bool) (*reposerver.Fetcher, error) {
	access, err := in.application.sshAccess()
	if err != nil {
		return nil, err
	}
	login := fetch.Credential{Auth: in.chart.Auth}
	if in.chart.Repository != "" {
		login.URL = reposerver.ChartRepository(argocd.Source{Chart: "any", RepoURL: fetch.CredentialURL(in.chart.Repository)})
		return &reposerver.Fetcher{Client: in.newCharts(login), Access: access, SkipDigestCheck: in.chart.SkipDigestCheck, FilesByURL: true}, nil
	}
	access.CAFile = login.CAFile
	access.PlainHTTP = login.PlainHTTP
	hosts := hostsOf(app, isFetched)
	hasLogin := login.Username+login.Password != ""
	if len(hosts) > 0 && hasLogin && in.application.live != "" {
		return nil, fmt.Errorf("a live Application's author chooses where it fetches from, here %s, so it gets no login unasked. "+
			"Name the repository with --repo, or unset %s", strings.Join(hosts, " and "), envPassword)
	}
	if len(hosts) > 1 && hasLogin {
		return nil, fmt.Errorf("the Application fetches from %s, and the login goes to one of them only. Name that repository with --repo, or unset %s",
			strings.Join(hosts, " and "), envPassword)
	}
	var credentials []fetch.Credential
	for _, host := range hosts {
		login.URL = host
		credentials = append(credentials, login)
	}
	return &reposerver.Fetcher{Client: in.newCharts(credentials...), Access: access, SkipDigestCheck: in.chart.SkipDigestCheck, FilesByURL: true}, nil
}

// hostsOf lists the scheme, host and port of each repository that could be sent a password.
func hostsOf(app *argocd.Application, isFetched func(argocd.Source) bool) []string {
	var hosts []string
	for _, src := range app.Sources() {
		u, err := url.Parse(reposerver.ChartRepository(src))
		if err == nil && isFetched(src) && u.Host != "" && slices.Contains([]string{"http", "https", "oci"}, u.Scheme) {
			hosts = append(hosts, u.Scheme+"://"+strings.ToLower(u.Host))
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// sshAccess can serve every host, since a login by key gives the key to none.
func (a *applicationFlags) sshAccess() (fetch.Auth, error) {
	if a.sshPrivateKey == "" {
		return fetch.Auth{}, nil
	}
	key, err := os.ReadFile(a.sshPrivateKey)
	if err != nil {
		return fetch.Auth{}, err
	}
	knownHosts := a.sshKnownHosts
	if knownHosts == "" {
		home, _ := os.UserHomeDir()
		knownHosts = filepath.Join(home, ".ssh", "known_hosts")
	}
	hosts, err := os.ReadFile(knownHosts)
	return fetch.Auth{SSHPrivateKey: string(key), SSHKnownHosts: string(hosts)}, err
}
