package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/server/controller"
)

// Config holds the flags of helmbridge serve.
type Config struct {
	Listen, TLSCert, TLSKey string
	URL                     string
	GitProjects             []string
	PasswordFile            string
	WatchSecrets            bool
	Settle                  time.Duration
	History                 int
	Redis                   Redis

	ValuesNamespace, ArgoCDNamespace string
	// ApplicationNamespaces are names or globs, beside ArgoCDNamespace.
	ApplicationNamespaces []string
	// UnwatchedNamespaces are the entries of Argo CD's own list that this server cannot watch.
	UnwatchedNamespaces []string

	Cluster *kube.Client
	Log     *slog.Logger
	Version string
}

// Check refuses flags that are wrong by themselves or do not go together. It reads no file.
func (c Config) Check() error {
	for _, project := range c.GitProjects {
		if err := argocd.CheckProject(project); err != nil {
			return fmt.Errorf("--git-projects: %w", err)
		}
	}
	if err := kube.CheckNamespace(c.ValuesNamespace); err != nil {
		return fmt.Errorf("--values-namespace: %w", err)
	}
	if err := kube.CheckNamespace(c.ArgoCDNamespace); err != nil {
		return fmt.Errorf("--argocd-namespace: %w", err)
	}
	for _, pattern := range c.ApplicationNamespaces {
		if err := kube.CheckNamespacePattern(pattern); err != nil {
			return fmt.Errorf("--application-namespaces: %w", err)
		}
	}
	switch {
	case len(c.GitProjects) > 0 && c.PasswordFile == "":
		return errors.New("--git-projects needs --password-file, since nothing is served without a login")
	case len(c.GitProjects) > 0 && c.URL == "":
		return errors.New("--git-projects needs --url, the address that Applications write, by which they are found and refreshed")
	case c.URL != "" && !isServerAddress(c.URL):
		return errors.New("--url must be http:// or https:// and a host, with no login, path or query, as in http://helmbridge.argocd.svc")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case (c.Redis.ClientCert == "") != (c.Redis.ClientKey == ""):
		return errors.New("--redis-client-certificate and --redis-client-key go together")
	case strings.Trim(c.Redis.Database, "0123456789") != "":
		return errors.New("--redisdb must be a database's number")
	case c.History < 2 || c.History > 1000:
		return errors.New("--history must be between 2 and 1000, since Argo CD may ask for a commit that has just been replaced")
	case c.Settle < 0 || c.Settle > controller.MaxSettle:
		return fmt.Errorf("--settle must be between 0s and %s", controller.MaxSettle)
	default:
		return nil
	}
}

func (c Config) url() string { return strings.TrimSuffix(c.URL, "/") }

func isServerAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https") &&
		strings.TrimSuffix(text, "/") == u.Scheme+"://"+u.Host
}

// checkFiles makes a wrong file fail the start, and not the first request.
func (c Config) checkFiles() error {
	if _, err := optionalPassword(c.PasswordFile); err != nil {
		return err
	}
	if c.TLSCert == "" {
		return nil
	}
	_, err := c.certificate()
	return err
}

func (c Config) certificate() (*tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &certificate, nil
}
