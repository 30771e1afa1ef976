token: ENC[AES256_GCM,data:XE5vdGz6i93zA/0bdHHtJsI=,iv:g+BgemUJbPaaTLngrDZQTTED6NRiYqUxxoV1c+Oh4OQ=,tag:4DHZB9ql6iwKL4SSzQH0wg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA2WFJnU3R1bHY2cXcwZFhH
            eXlhNzZ2T3VGdUNrK0hCeFRBcEI5TldjODNzCnFDUXMwQ0pPNGtKVXFkb00rTlRw
            L2JhOHdEcWJBbTlQaE1ta3ltcGFoQ1UKLS0tIDh6Tm1WZ016K1NKTTNFTjQyMTIz
            dEZOYy84YjY2T3RUZW5xNm5NeTgwS1EKj0mIH3DN58CZQJwJdfx7El+E/GQciDTs
            jLIDIcWmIaQZCnicwrU4HO+I+W9nNOx6R39+ErRPscX4V0xz4ev18A==
            -----END AGE ENCRYPTED FILE-----
          recipient: age102z07cdn8876svk75mgh9zh3vxfc7rrk3zrpqjkm4zc39uwfu9nqfw2uzc
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:+y22QDY4hJ/vY9+db7DtOGkLzp/+M/a59iZt7z02ux5dD8scv9YHR4fblbgytEiltI5d5sq5F08Lsu2lQ68XKHrOITWscXUgJC8lvEhdFbr6C+hCgqQS+g1A3fHi4YvDnwQvB/2mIofx2O5vIUc4Wfp1zZt2GCrJMPCr7+9UBKA=,iv:19wh7vs9Jc2WCs5+2a8P+pqgRzYmjicdLa5EBi99moQ=,tag:zuS06wglLrJQ14kpTkIBiw==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
