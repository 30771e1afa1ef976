package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	certutil "k8s.io/client-go/util/cert"
)

// Redis says how to reach Argo CD's Redis, as the flags of Argo CD's own components do.
type Redis struct {
	Address, Username, PasswordFile string
	Database                        int
	// KeyPrefix starts each of Argo CD's keys.
	KeyPrefix string

	UseTLS, SkipVerify            bool
	CACert, ClientCert, ClientKey string

	Sentinels                                              []string
	SentinelMaster, SentinelUsername, SentinelPasswordFile string
}

// client returns nil if no Redis is named. It connects at the first command.
func (r Redis) client() (*redis.Client, error) {
	if r.Address == "" && len(r.Sentinels) == 0 {
		return nil, nil
	}
	// The library would log plain text between our JSON. Its errors reach the log through the controller.
	logging.Disable()
	// The controller tries again by itself, and its other work waits for each command.
	options := &redis.UniversalOptions{
		Addrs: []string{r.Address}, DB: r.Database, MaxRetries: 1, DialerRetries: 1, DialTimeout: 2 * time.Second, DisableIdentity: true,
		CredentialsProviderContext: func(context.Context) (username, password string, err error) {
			password, err = optionalPassword(r.PasswordFile)
			return r.Username, password, err
		},
	}
	var err error
	if options.TLSConfig, err = r.tlsConfig(); err != nil {
		return nil, fmt.Errorf("the certificates for Redis: %w", err)
	}
	if len(r.Sentinels) == 0 {
		return redis.NewClient(options.Simple()), nil
	}
	options.Addrs = r.Sentinels
	options.MasterName = r.SentinelMaster
	options.SentinelUsername = r.SentinelUsername
	if options.SentinelPassword, err = optionalPassword(r.SentinelPasswordFile); err != nil {
		return nil, err
	}
	return redis.NewFailoverClient(options.Failover()), nil
}

func optionalPassword(file string) (string, error) {
	if file == "" {
		return "", nil
	}
	return readPassword(file)
}

func (r Redis) tlsConfig() (config *tls.Config, err error) {
	if !r.UseTLS {
		return nil, nil
	}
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
