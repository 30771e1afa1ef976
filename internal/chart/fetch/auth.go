package fetch

// Auth says how to reach a repository or registry and log in to it.
type Auth struct {
	Username, Password        string
	CAFile, CertFile, KeyFile string
	// CAData, CertData and KeyData are PEM text, and win over the files.
	CAData, CertData, KeyData string
	InsecureSkipVerify        bool
	// PlainHTTP reaches an OCI registry without TLS.
	PlainHTTP bool
	// PassCredentials sends the login and the client certificate to wherever
	// an index or a redirect points.
	PassCredentials bool
}

// Credential is the Auth for everything under URL, which is
// https://host[/path] or oci://host[/path]. The longest match wins.
type Credential struct {
	URL string
	Auth
}
