#!/bin/sh
# Remakes every fixture, with new keys that protect nothing.
# Needs sops, age-keygen, ssh-keygen, gpg, git and git-crypt.
set -eu
cd "$(dirname "$0")"
here=$PWD
tmp=$(mktemp -d)
export HOME="$tmp" XDG_CONFIG_HOME="$tmp" GNUPGHOME="$tmp" SOPS_DISABLE_VERSION_CHECK=1
trap 'gpgconf --kill gpg-agent; rm -rf "$tmp"' EXIT
rm -f ./*.key ./*.pub

for n in 1 2; do age-keygen -o age$n.key; done
age1=$(age-keygen -y age1.key)
age2=$(age-keygen -y age2.key)
ssh-keygen -q -C '' -t ed25519 -N '' -f ssh-ed25519.key
ssh-keygen -q -C '' -t rsa -b 2048 -N '' -f ssh-rsa.key
ssh-keygen -q -C '' -t ed25519 -N test-passphrase -f ssh-locked.key

pgp_key() { # NAME ALGORITHM PASSPHRASE; prints the fingerprint
	gpg -q --batch --pinentry-mode loopback --passphrase "$3" --quick-generate-key "$1 test key" "$2" default never
	gpg -q --batch --pinentry-mode loopback --passphrase "$3" --armor --export-secret-keys "=$1 test key" >"$1.key"
	gpg -q --with-colons --list-keys "=$1 test key" | awk -F: '$1 == "fpr" { print $10; exit }'
}
pgp=$(pgp_key pgp default '')
pgp_locked=$(pgp_key pgp-locked future-default test-passphrase)
gpg --armor --export "$pgp" >pgp.pub

seal() { # FILE PLAINTEXT [FLAG...]; the file's extension picks the format
	file=$1
	printf '%b' "$2" >"$tmp/$file"
	shift 2
	sops "$@" --encrypt "$tmp/$file" >"$file"
}
db='db:\n  port: 5432\n  tls: true\n  hosts: [a, b]\n  gone: null\n  password:'
seal age.yaml "$db CANARY-sops-7f3a9c\n" --age "$age1"
seal age-changed.yaml "$db CANARY-sops-rotated-41d8\n" --age "$age1"
seal age2.yaml 'token: CANARY-other-5be2\n' --age "$age2"
seal age.json '{"db": {"port": 5432, "tls": true, "hosts": ["a", "b"], "gone": null, "password": "CANARY-sops-7f3a9c"}}' --age "$age1"
seal age.env 'API_TOKEN=CANARY-env-90c1\n' --age "$age1"
seal age.bin 'CANARY-bin-d27e\n' --age "$age1"
seal age.ini '[db]\npassword = CANARY-ini-3e71\n' --age "$age1"
seal raw.bin '\0000\0377\r\nCANARY' --age "$age1"
seal rich.env '# CANARY-comment\nPEM=a\\nb\nEMPTY=\nURL=x=1\nHOST_unencrypted=db\r\n' --age "$age1"
seal partial.yaml 'user: CANARY-clear\npassword: CANARY-partial\n' --age "$age1" --encrypted-regex '^password$'
seal documents.yaml '# CANARY-comment\na: 1\n---\nb: 2\n' --age "$age1"
token='token: CANARY-token\n'
seal ssh.yaml "$token" --age "$(cat ssh-ed25519.key.pub),$(cat ssh-rsa.key.pub),$(cat ssh-locked.key.pub)"
seal pgp.yaml "$token" --pgp "$pgp"
seal pgp-locked.yaml "$token" --pgp "$pgp_locked"
cat >"$tmp/groups" <<END
creation_rules:
  - shamir_threshold: 2
    key_groups: [{age: [$age1]}, {age: [$age2]}, {pgp: ["$pgp"]}]
END
seal groups.yaml "$token" --config "$tmp/groups"
rm ssh-*.pub

git_crypt() { # KEY-FILE [--key-name NAME]; leaves the repository as the working directory
	cd "$(mktemp -d "$tmp/repo.XXXXXX")"
	file=$1
	shift
	git init -q
	git-crypt init "$@"
	git-crypt export-key "$@" "$here/$file"
}
git_crypt git-crypt.key
printf 'token: CANARY-gitcrypt-c60b\n' | git-crypt clean >"$here/git-crypt.yaml"
git_crypt git-crypt-other.key
git_crypt git-crypt-named.key --key-name staging
seq 2000 | git-crypt clean --key-name staging >"$here/git-crypt-named.txt"
chmod 644 "$here"/*.key
