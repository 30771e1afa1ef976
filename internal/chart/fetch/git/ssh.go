package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/go-git/go-git/v6/plumbing/transport"
	gitknownhosts "github.com/go-git/go-git/v6/plumbing/transport/ssh/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// ErrKeyRefused is the failure of an SSH login.
var ErrKeyRefused = errors.New("the server refused the SSH key")

// SSH says how to reach a repository over SSH.
type SSH struct {
	// Address is host:port, and Path the repository's path as the server wants it.
	Address, User, Path string
	// PrivateKey is in PEM, and KnownHosts in the format of OpenSSH's known_hosts.
	PrivateKey, KnownHosts string
	// Insecure accepts any host key.
	Insecure bool
	Dial     func(ctx context.Context, address string) (net.Conn, error)
}

// OverSSH returns the repository that s describes.
func OverSSH(s SSH) (Remote, error) {
	if s.PrivateKey == "" {
		return Remote{}, errors.New("it is reached over SSH, and no private key is given for its address")
	}
	if strings.HasPrefix(s.Path, "-") {
		return Remote{}, errors.New("its path starts with a dash, which the server would take for an option")
	}
	signer, err := ssh.ParsePrivateKey([]byte(s.PrivateKey))
	if err != nil {
		return Remote{}, errors.New("the SSH private key cannot be read. Give it in PEM or OpenSSH's format, without a passphrase")
	}
	config := &ssh.ClientConfig{User: cmp.Or(s.User, "git"), Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}}
	if s.Insecure {
		config.HostKeyCallback = ssh.InsecureIgnoreHostKey()
	} else {
		hosts, err := parseKnownHosts(s.KnownHosts)
		if err != nil {
			return Remote{}, err
		}
		config.HostKeyCallback = hosts.HostKeyCallback()
		// Without the algorithms of the known keys, the server might present a key of another type.
		config.HostKeyAlgorithms = hosts.HostKeyAlgorithms(s.Address)
		if len(config.HostKeyAlgorithms) == 0 {
			return Remote{}, fmt.Errorf("the known hosts have no key for %s. Add its line, as ssh-keyscan prints it", knownhosts.Normalize(s.Address))
		}
	}
	return Remote{func(ctx context.Context) (transport.Session, error) { return s.connect(ctx, config) }}, nil
}

// parseKnownHosts goes through a file, since the library reads nothing else. The keys are public.
func parseKnownHosts(text string) (*gitknownhosts.HostKeyDB, error) {
	file, err := os.CreateTemp("", "helmbridge-known-hosts-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(strings.TrimPrefix(text, "\ufeff"))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	hosts, err := gitknownhosts.NewDB(file.Name())
	if err != nil {
		return nil, errors.New("the known hosts cannot be read. Give lines as ssh-keyscan prints them")
	}
	return hosts, nil
}

func (s SSH) connect(ctx context.Context, config *ssh.ClientConfig) (transport.Session, error) {
	conn, err := s.Dial(ctx, s.Address)
	if err != nil {
		return nil, err
	}
	stream := &sshStream{conn: conn, forget: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	if err := stream.start(s, config); err != nil {
		_ = stream.Close()
		return nil, err
	}
	return transport.NewStreamSession(stream, transport.UploadPackService)
}

// sshStream is git-upload-pack, running on the server.
type sshStream struct {
	conn   net.Conn
	forget func() bool
	output *bufio.Reader
	input  io.WriteCloser
}

func (s *sshStream) start(to SSH, config *ssh.ClientConfig) error {
	conn, channels, requests, err := ssh.NewClientConn(s.conn, to.Address, config)
	switch {
	case errors.As(err, new(*knownhosts.KeyError)):
		return errors.New("the server's host key differs from that in the known hosts")
	case err != nil && strings.Contains(err.Error(), "unable to authenticate"):
		return ErrKeyRefused
	case err != nil:
		return err
	}
	session, err := ssh.NewClient(conn, channels, requests).NewSession()
	if err != nil {
		return err
	}
	// A server that refuses the variable speaks the older protocol, which works too.
	_ = session.Setenv("GIT_PROTOCOL", "version=2")
	if s.input, err = session.StdinPipe(); err != nil {
		return err
	}
	output, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	if err := session.Start(transport.UploadPackService + " '" + strings.ReplaceAll(to.Path, "'", `'\''`) + "'"); err != nil {
		return err
	}
	s.output = bufio.NewReader(output)
	if _, err := s.output.Peek(1); err != nil && errors.As(session.Wait(), new(*ssh.ExitError)) {
		return errors.New("the server has no such repository, or the SSH key may not read it")
	}
	return nil
}

func (s *sshStream) Reader() io.Reader      { return s.output }
func (s *sshStream) Writer() io.WriteCloser { return s.input }

func (s *sshStream) Close() error {
	s.forget()
	return s.conn.Close()
}
