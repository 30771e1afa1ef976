package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/server"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/sidecar"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

func (p program) serveCommand() *cobra.Command {
	config := server.Config{Version: p.version}
	var kubeconfig string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve published ConfigMaps as Git repositories, and refresh the Applications that read them",
		Long: "Serve each published ConfigMap to Argo CD as the Git repository /PROJECT/NAME.git, and refresh the Applications\n" +
			"that read an object after any writer has changed it. It never serves a Secret. It logs JSON to standard error.\n" +
			"Each flag can also be set by a variable: --git-projects by HELMBRIDGE_GIT_PROJECTS, and so on.",
		Example: "  helmbridge serve --url http://helmbridge.argocd.svc --git-projects platform --password-file /etc/helmbridge/login/password",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := setFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			config.GitProjects = argocd.SplitList(strings.Join(config.GitProjects, ","))
			config.ApplicationNamespaces = argocd.SplitList(strings.Join(config.ApplicationNamespaces, ","))
			if err := config.Check(); err != nil {
				return err
			}
			// The heap is nearly all long-lived, so collecting more often costs little and saves much memory.
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(25)
			}
			config.Cluster = kube.New(serverCluster(kubeconfig))
			config.Log = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			if err := server.Run(cmd.Context(), config); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&config.Listen, "listen", ":8080", "`address` for Git, /healthz, /readyz and /metrics")
	f.StringVar(&config.TLSCert, "tls-cert", "", "certificate `file`; without one it speaks plain HTTP")
	f.StringVar(&config.TLSKey, "tls-key", "", "`file` with the certificate's key")
	f.StringVar(&config.URL, "url", "", "its own `URL`, as Applications write it")
	f.StringArrayVar(&config.GitProjects, "git-projects", nil, "the Argo CD `projects` that are served, separated by commas; * is all")
	f.StringVar(&config.PasswordFile, "password-file", "", "`file` with the password of Argo CD's login; any user name will do")
	f.BoolVar(&config.WatchSecrets, "watch-secrets", false, "also refresh when a Secret changes")
	f.DurationVar(&config.Settle, "settle", time.Second, "quiet time before a change counts; steady writes delay it by 30s at most")
	f.IntVar(&config.History, "history", 20, "`number` of revisions that each object keeps")
	registerRedis(f, &config.Redis)
	valuesNamespace := cmp.Or(os.Getenv(sidecar.EnvNamespace), source.DefaultNamespace)
	f.StringVar(&config.ValuesNamespace, "values-namespace", valuesNamespace, "`namespace` of the published objects")
	f.StringVar(&config.ArgoCDNamespace, "argocd-namespace", argocd.DefaultNamespace, "Argo CD's `namespace`")
	f.StringArrayVar(&config.ApplicationNamespaces, "application-namespaces", nil,
		"`namespaces` or globs beside those in argocd-cmd-params-cm, separated by commas")
	f.StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig `file` (default: KUBECONFIG, then ~/.kube/config, then the pod's service account)")
	return cmd
}

// registerRedis names the flags as Argo CD does, but takes the passwords from files.
func registerRedis(f *pflag.FlagSet, r *server.Redis) {
	f.StringVar(&r.Address, "redis", "", "`address` of Argo CD's Redis, or auto for that in argocd-cmd-params-cm; the sidecar's Applications need it")
	f.StringVar(&r.Database, "redisdb", "", "Redis's `database` (default: as in argocd-cmd-params-cm)")
	f.StringVar(&r.KeyPrefix, "redis-key-prefix", "", "`prefix` of Argo CD's keys in Redis (default: as in argocd-cmd-params-cm)")
	f.StringVar(&r.SecretDir, "redis-secret-dir", "", "`folder` where Argo CD's Secret for Redis is mounted, with the logins that no flag gives")
	f.StringVar(&r.Username, "redis-username", "", "Redis's `user`")
	f.StringVar(&r.PasswordFile, "redis-password-file", "", "`file` with Redis's password")
	f.BoolVar(&r.UseTLS, "redis-use-tls", false, "speak TLS to Redis")
	f.BoolVar(&r.SkipVerify, "redis-insecure-skip-tls-verify", false, "do not check Redis's certificate")
	f.StringVar(&r.CACert, "redis-ca-certificate", "", "`file` with the certificates that Redis's must be signed by")
	f.StringVar(&r.ClientCert, "redis-client-certificate", "", "`file` with a client certificate for Redis")
	f.StringVar(&r.ClientKey, "redis-client-key", "", "`file` with the key of that certificate")
	f.StringSliceVar(&r.Sentinels, "sentinel", nil, "`addresses` of Redis Sentinels, in place of --redis")
	f.StringVar(&r.SentinelMaster, "sentinelmaster", "", "the Sentinels' `name` for the master (default: as in argocd-cmd-params-cm, or master)")
	f.StringVar(&r.SentinelUsername, "sentinel-username", "", "the Sentinels' `user`")
	f.StringVar(&r.SentinelPasswordFile, "sentinel-password-file", "", "`file` with the Sentinels' password")
}

// setFromEnvironment gives each flag that is not on the command line the value of its variable.
func setFromEnvironment(flags *pflag.FlagSet) error {
	var failed error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "HELMBRIDGE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if flag.Changed || value == "" || flag.Name == "help" {
			return
		}
		if flag.Value.Set(value) != nil {
			failed = cmp.Or(failed, fmt.Errorf("%s is not a valid %s for --%s", name, flag.Value.Type(), flag.Name))
		}
	})
	return failed
}

func serverCluster(kubeconfig string) kube.Config {
	if kubeconfig != "" {
		return kube.Config{Paths: []string{kubeconfig}}
	}
	paths := kube.UserPaths()
	return kube.Config{Paths: paths, InCluster: len(paths) == 0}
}
