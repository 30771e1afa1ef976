user: CANARY-clear
password: ENC[AES256_GCM,data:f3tEOldV/3dmWp2npzE=,iv:ZBX3hpdyBdtCBYfPfUJdjSqCo3/2iVVlITKYoMI4+rQ=,tag:jnTthSy3cgdaWcKFfEYyKQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAwOTFOK1hNcXFDYWlNbEEr
            OXpsaXNtcXhPVEFOOEF0Q1lTOWd3UGRhdVdFCnBBVU5uWkJkZlQrNzNHSVhmZE5s
            NlQ3WFBsTDVLc01lKzRqdVgzenUwSVkKLS0tIHBkb2tudUt0eGszR2ZCZ2hmKzEr
            TUdFbXRlQVQ3d1FBejBFYk5Tb3hNcVUKrliPrwAyYSui6XASNSmrwW8F0qqKlr9G
            xFcjFn1iPUEIOdCww4z7Amp97j6rVNmtouJUhXePQ0ac7BZUS3ikMw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fc4zw2juh0738kc878gfqtkhxfztju5vanxue9jyzq78m4hq4g2qscnp3y
    encrypted_regex: ^password$
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:pwfkGYuBWUQ6O75jRWTCTf4zbQejzv33HoYJbfWFKUiu/s8e11pjNf4RhT/STnKGZpv4Swit7OU6fyyuvP1eH2e/0l2/dNJaHSdSo8CnjD8YLtmX/IFGYi9dQN9of/qYvIpt5Bcbjn8hPLgeNDc9yVjs8iL1/TOkiCDohQm3mMg=,iv:3VufS1zY6smzxuj+gj94EdVQEVsYhoWyh3KnmLryJBk=,tag:Q/BWLjjTgOpllJ5ZXQyENw==,type:str]
    version: 3.13.1
