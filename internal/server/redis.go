package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	certutil "k8s.io/client-go/util/cert"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// autoAddress stands for the Redis, or the Sentinels, that Argo CD's settings name.
const autoAddress = "auto"

// Redis says how to reach Argo CD's Redis, as the flags of Argo CD's own components do.
type Redis struct {
	Address, Database, KeyPrefix      string
	Username, PasswordFile, SecretDir string

	UseTLS, SkipVerify            bool
	CACert, ClientCert, ClientKey string

	Sentinels                                              []string
	SentinelMaster, SentinelUsername, SentinelPasswordFile string

	password, sentinelPassword string
	// loginErr says why a password file could not be read.
	loginErr error
}

// withSettings fills in what the flags leave open, from argocd-cmd-params-cm and the Secret of Redis, and reads the passwords.
func (r Redis) withSettings(settings map[string]string) Redis {
	if r.Address == autoAddress && len(r.Sentinels) == 0 {
		r.Address = cmp.Or(settings["redis.server"], "argocd-redis:6379")
		r.Sentinels = argocd.SplitList(settings["redis.sentinel.hosts"])
	}
	r.SentinelMaster = cmp.Or(r.SentinelMaster, settings["redis.sentinel.master"], "master")
	r.Database = cmp.Or(r.Database, settings["redis.db"])
	r.KeyPrefix = cmp.Or(r.KeyPrefix, settings["redis.key.prefix"])

	password, passwordErr := optionalPassword(r.PasswordFile)
	sentinelPassword, sentinelErr := optionalPassword(r.SentinelPasswordFile)
	r.loginErr = errors.Join(passwordErr, sentinelErr)
	r.Username = cmp.Or(r.Username, r.secretKey("redis-username"))
	// The keys of an external Redis in the argo-cd chart, of Argo CD's own Redis, and of the operator before 0.19.
	r.password = cmp.Or(password, r.secretKey("redis-password"), r.secretKey("auth"), r.secretKey("admin.password"))
	r.SentinelUsername = cmp.Or(r.SentinelUsername, r.secretKey("redis-sentinel-username"))
	r.sentinelPassword = cmp.Or(sentinelPassword, r.secretKey("redis-sentinel-password"))
	return r
}

// secretKey is empty for a key that the mounted Secret lacks. If a login was needed, Redis says so.
func (r Redis) secretKey(key string) string {
	if r.SecretDir == "" {
		return ""
	}
	text, _ := os.ReadFile(filepath.Join(r.SecretDir, key))
	return strings.TrimSpace(string(text))
}

// client returns nil if no Redis is named. Any fault shows at the first command, so that none keeps the server from serving Git.
func (r Redis) client() *redis.Client {
	if r.Address == "" && len(r.Sentinels) == 0 {
		return nil
	}
	// As in Argo CD, a setting that is no database's number means 0.
	database, _ := strconv.Atoi(r.Database)
	// The controller tries again by itself, and its other work waits for each command.
	options := &redis.UniversalOptions{
		Addrs: []string{r.Address}, DB: max(database, 0), Username: r.Username, Password: r.password,
		MasterName: r.SentinelMaster, SentinelUsername: r.SentinelUsername, SentinelPassword: r.sentinelPassword,
		Dialer: r.dial, MaxRetries: 1, DialerRetries: 1, DisableIdentity: true,
	}
	if len(r.Sentinels) == 0 {
		return redis.NewClient(options.Simple())
	}
	options.Addrs = r.Sentinels
	return redis.NewFailoverClient(options.Failover())
}

// dial reads the certificates for each connection, so that they can be renewed.
func (r Redis) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if r.loginErr != nil {
		return nil, r.loginErr
	}
	dialer := &net.Dialer{Timeout: 2 * time.Second}
	if !r.UseTLS {
		return dialer.DialContext(ctx, network, address)
	}
	config, err := r.tlsConfig()
	if err != nil {
		return nil, fmt.Errorf("the certificates for Redis: %w", err)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, network, address)
}

func optionalPassword(file string) (string, error) {
	if file == "" {
		return "", nil
	}
	return readPassword(file)
}

func (r Redis) tlsConfig() (config *tls.Config, err error) {
	config = &tls.Config{InsecureSkipVerify: r.SkipVerify}
	if r.CACert != "" {
		if config.RootCAs, err = certutil.NewPool(r.CACert); err != nil {
			return nil, err
		}
	}
	if r.ClientCert != "" {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			certificate, err := tls.LoadX509KeyPair(r.ClientCert, r.ClientKey)
			return &certificate, err
		}
	}
	return config, nil
}
