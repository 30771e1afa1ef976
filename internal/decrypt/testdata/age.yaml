db:
    port: ENC[AES256_GCM,data:lrNX9Q==,iv:xm/TTSfaGGI/NwaY1COI/GGsNcE4kOXEAlnHKsXSshk=,tag:SRuAcFe4PQWWn1TFNckacw==,type:int]
    tls: ENC[AES256_GCM,data:8mSJgA==,iv:nYJ6gajfjJJPW/s0Kd1dzCzrS7ZDjMI/zL+dln+1iOk=,tag:RtD+3CgJ5QadaEFeiLAcJA==,type:bool]
    hosts:
        - ENC[AES256_GCM,data:8g==,iv:OSaiOh1g6pllTPZFNZpituvh5pxglRYciJDbEfEZ7iA=,tag:QSZQh23x8mGoJOks8F1PvQ==,type:str]
        - ENC[AES256_GCM,data:Og==,iv:l0hiVC0k6VqeqTPhN9Zq3ea2f562dv/EvCGNIboGsfw=,tag:AFfXplpI/PG0VWKbnnTBVg==,type:str]
    gone: null
    password: ENC[AES256_GCM,data:lWL2l/kz5Zuo9ocWpAHNLTbO,iv:6tYXLKkxxAo5JY2I9EcpJlGSG7ddiBd0LZQK6AQt8Ls=,tag:SYfPfbQi/JosJAKRqthfeA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBpWlJaeXRuKzU1eCtiY3BC
            dVlQVmFsZC9MSWRNdmlGTzUxWjlteCtTbHdNCjd6UGRKdVlZWlBUSGFYK1E3MFB5
            Sk9tckEwVUpkclFmQ2w5R2l0eXNVSG8KLS0tIFdJN3FtWENtYmZxbmJxU2sxcE04
            WlI2MWFKT292NVZ1RCtybnN6a1FibEEK+JdNfDYqZWzSIdcbb0WF8mZOVrQogmTE
            nF33p5lNmRaa/JazcUYJl044FSi2a0p3hZimQX8DVpU8bufL+wjxuw==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fc4zw2juh0738kc878gfqtkhxfztju5vanxue9jyzq78m4hq4g2qscnp3y
    lastmodified: "2026-12-25T19:31:08Z"
    mac: ENC[AES256_GCM,data:L8sXx5Q1EQcsH5/E/i4l9UXH6iUG1VR6+nN5AXmq8jrVG49Ox5CrDo/APh6mKA3mSzqGLDDJHNaxxUmi258CUABd6Txps9H8hzblX8Ljb6xLbSJzfvVNk141O163PRqew642n19t28VhMx46eJ4l63WoklFNMFwt/0aeqXsgFEQ=,iv:hU8ZxeDaU+ue9FzCOtd7b8hzzPYPHLqr5c9DP4L58AI=,tag:0CzEOLJGMADP6uZk4g702A==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
