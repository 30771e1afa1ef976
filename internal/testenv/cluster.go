// Package testenv provides the real parts that the tests, the demo and the
// benchmark run against: etcd and kube-apiserver on loopback, and Terraform
// with the provider built from this checkout. Programs are found on PATH.
package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// EnvKubeconfig names the kubeconfig of a disposable cluster to use instead of a
// throwaway one. KUBECONFIG and ~/.kube/config are never read.
const EnvKubeconfig = "HELMBRIDGE_TEST_KUBECONFIG"

// Cluster is an API server and an administrator's access to it.
type Cluster struct {
	Kubeconfig string
	Config     *rest.Config
	Client     *kubernetes.Clientset
	Dynamic    *dynamic.DynamicClient

	dir       string
	processes []*Process
}

// StartCluster starts etcd and kube-apiserver, or connects to the cluster in EnvKubeconfig.
func StartCluster() (*Cluster, error) {
	c := &Cluster{Kubeconfig: os.Getenv(EnvKubeconfig)}
	var err error
	if c.Kubeconfig == "" {
		err = c.start()
	}
	if err == nil {
		err = c.connect()
	}
	if err != nil {
		for _, p := range c.processes {
			err = errors.Join(err, errors.New(p.Tail()))
		}
		c.Stop()
		return nil, err
	}
	return c, nil
}

// Stop ends what StartCluster started.
func (c *Cluster) Stop() {
	for _, p := range c.processes {
		p.Stop()
	}
	if c.dir != "" {
		_ = os.RemoveAll(c.dir)
	}
}

func (c *Cluster) start() (err error) {
	if c.dir, err = os.MkdirTemp("", "helmbridge-cluster-"); err != nil {
		return err
	}
	ports, err := FreePorts(3)
	if err != nil {
		return err
	}
	etcd, peer := fmt.Sprintf("http://127.0.0.1:%d", ports[0]), fmt.Sprintf("http://127.0.0.1:%d", ports[1])
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
	if err != nil {
		return err
	}
	adminCert, adminKey, err := adminCertificate()
	if err != nil {
		return err
	}
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(c.dir, name) }
	for name, content := range map[string][]byte{"tls.crt": servingCert, "tls.key": servingKey, "admin.crt": adminCert, "accounts.key": accountKey} {
		if err := os.WriteFile(in(name), content, 0o600); err != nil {
			return err
		}
	}
	for _, command := range [][]string{
		{
			"etcd", "--data-dir", in("etcd"), "--unsafe-no-fsync", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
		},
		{
			"kube-apiserver", "--etcd-servers", etcd, "--secure-port", fmt.Sprint(ports[2]),
			"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
			"--tls-cert-file", in("tls.crt"), "--tls-private-key-file", in("tls.key"), "--client-ca-file", in("admin.crt"),
			"--service-account-key-file", in("accounts.key"), "--service-account-signing-key-file", in("accounts.key"),
			"--service-account-issuer", "https://kubernetes.default.svc", "--service-cluster-ip-range", "10.96.0.0/16", "--authorization-mode", "RBAC",
		},
	} {
		p, err := StartProcess(in(command[0]+".log"), nil, command...)
		if err != nil {
			return err
		}
		c.processes = append(c.processes, p)
	}
	c.Kubeconfig = in("kubeconfig")
	return writeKubeconfig(c.Kubeconfig,
		clientcmdapi.Cluster{Server: fmt.Sprintf("https://127.0.0.1:%d", ports[2]), CertificateAuthorityData: servingCert},
		clientcmdapi.AuthInfo{ClientCertificateData: adminCert, ClientKeyData: adminKey})
}

func (c *Cluster) connect() error {
	file, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err != nil {
		return err
	}
	if c.Config, err = clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig(); err != nil {
		return err
	}
	if err := rest.LoadTLSFiles(c.Config); err != nil {
		return err
	}
	c.Config.QPS = -1
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfig(c.Config); err != nil {
		return err
	}
	var last error
	if wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		if last = c.Client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); last == nil {
			_, last = c.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		}
		return last == nil, nil
	}) != nil {
		return fmt.Errorf("the API server is not ready: %w", last)
	}
	return nil
}

func writeKubeconfig(path string, cluster clientcmdapi.Cluster, user clientcmdapi.AuthInfo) error {
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": &cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": &user},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path)
}

// RandomName is a valid and unused name for an object.
func RandomName() string { return "hb-" + strings.ToLower(rand.Text()[:10]) }
