token: ENC[AES256_GCM,data:1ErBRpfzdwdFA/OC,iv:/B4+7SSXGUv3k/bsHJTHa3neTk8ge7QgATInsRfkGGg=,tag:X1JiOZr735UD2mrS/P3JpA==,type:str]
sops:
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:FJLJUdDuwOpjrPKZ3ZYJIYy4KSBlQ8Fq9Hngm57fMeTzKUzhAeOL6//DjqB8TSCT3arOfnvT6jbdhbUcXtV3/U4vvgmdSINvNOHB4MF2buTDxOnVbyHZ57aIP28rVKU0XYBW98gbiuMTLKdLqUZ0Orq2ZWe5Qg5g7v+sRDvkzJA=,iv:HQhIfT3wumZo2TRr8SB7E/2OTNkKhj3xBk0wIo1l+XI=,tag:kqI4Vqj12hQjPel8yVTtJg==,type:str]
    pgp:
        - created_at: "2026-12-25T19:31:09Z"
          enc: |-
            -----BEGIN PGP MESSAGE-----

            hF4DdbTlrY7hxGISAQdAfgxF7E15g5CmMlg5eWfqwcLAWiNUORHpPJv3sCIKwQgw
            nFMU56HvbNYzbqI5mH8luhXn/85U3393kUTIfLEkf4w1b24wrxU0F28No8I4xdUY
            0lwBFjoOp8qSXVvy+r0ctkKc6M45vxzrIv5VX42kLMHZ7UYaSYFavITiAcZ+tJJd
            /di/dpm1owydoEh34J0C6HOv9RD2z9ezetUuWUHK4x215ssSTTMCYRPAY4DzJg==
            =2qrk
            -----END PGP MESSAGE-----
          fp: 1EA10AF63BF95E2280253DDD5C0BE00A1DA56802
    unencrypted_suffix: _unencrypted
    version: 3.13.1
