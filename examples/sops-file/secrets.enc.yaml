database:
    password: ENC[AES256_GCM,data:WZ8FdedFVzdNPlSa7SJ8XQxsIg==,iv:NmLVx6l5dbVAHfGhYMlTexxUQ+Mc5ohQvYGHcpuMuME=,tag:biYyCmCHiKjAR4yVQE2BMw==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAyZUVueW5ReUQvaHRiN1V6
            UzFlcnFwNWVQbkZUUEQybHFzMkR0TGtSYURRCjhXb1JZZVFkY1lHNXlGcTlHS0Uw
            WWxFOXJHVUQ0V2l0MngybUorNmxOYWMKLS0tIDNacTFQNDRuRlltNmhVdWsxVU1s
            cStXSFMrd1ExeUxyZ2s5djJDVlM2M2sK1SUs1eU9s49yK0RkgEktllxNi4gyRVNr
            LRiY1NeyMnb+6rL0UoYCjwf1b+EPlTmlTndxBE1qefHtPOQG4NI66Q==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fxj94vm4yqtrh2ncq4rj88u3lw0vzlrqjpmappvpef05e0sgcsvsxe4vgt
    lastmodified: "2026-12-25T19:56:55Z"
    mac: ENC[AES256_GCM,data:NMwYcXQLxoTflOAV4LJSBY+jUqS/rwdK9Ei7TllYMXeKrFv179Lw9E+d8TwwKm0b4EaOXM4YIKOpxkfzgC15Z26Apyh59dRJiKv3ZKcHXF1DHwcHd2qTOV1ZAB1GNa5JxkCEMJ7wcji8KP1/nG2sV2d4lMp4IvDDJltOxFB5YUo=,iv:Jjq30kNOoYNyWZ3iPYu7MF5LK0+CdkaC8Jg0+KPmCe0=,tag:DbtdLRZhNkKWaKQuj4eY8g==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
