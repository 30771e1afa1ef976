#ENC[AES256_GCM,data:t9sbqoqZkwBRpKkH1atZ,iv:ewS8/TGm97Xw2Vl+X+AkWQ7hh2pA7Dtv8MzPKov8U38=,tag:1Ajx9rvaDJ+DggF93vJaFg==,type:comment]
a: ENC[AES256_GCM,data:Bw==,iv:b/G241bZF/vhyOPC8QCfOKswQ1ZR4Nsz0BDUiKisj1U=,tag:vtbJ2rgtb/A6EdP2TssQtQ==,type:int]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAyaWV4WHhWbHVlaWQ0ZnBu
            aVk5azBuOFRmZS9Od1o4MjhFVDB1WlpOUkIwCmVyVm5GV2ZSQVJ4WjI2VjFETXpP
            RW1Gc25uSHlwemFOZ2Iwc1BMaEZXTmMKLS0tIER1OXRnbDhQZ1F4czZPSzk4Q21T
            LzdQSEJGOXlZaTYycGtTaXQ5UlhtK28K+o2mV5qV4GDSQL3lSOH2im8Oab7tr0wC
            o3G/GiW8jCMBVVcWEAzvb1pUt5BTrZNDt7ZDMqNDsvEdw9+X/vh+MA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fc4zw2juh0738kc878gfqtkhxfztju5vanxue9jyzq78m4hq4g2qscnp3y
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:IeH1pBjwca/SIh08lpvuXoUuM1n2/gANsU9dZ9qEcbBLIoqZIIfEGSwjGLyheIpv2wamag9KtF8qVAch3XRfQkuAj1uClepBk+LWYcWRd8O24FGt9N7TZC9vCfdhkrwV5OvDIpjpS5J5mCrpZ+m9GwOfwEfPfvkxo6btWEE7X5s=,iv:uMntVNf8ziJJwqVfsC2jefBh+PHvYJuG+gW2krIF2Z0=,tag:lOHFuFdjgzoNPB1aZcyTfA==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
---
b: ENC[AES256_GCM,data:SQ==,iv:UecVXL5dK1RSjhQfipq3htBCBS97O7cx2YgOJFkFbHg=,tag:YIWyMXN03l52UVzamIcb+Q==,type:int]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAyaWV4WHhWbHVlaWQ0ZnBu
            aVk5azBuOFRmZS9Od1o4MjhFVDB1WlpOUkIwCmVyVm5GV2ZSQVJ4WjI2VjFETXpP
            RW1Gc25uSHlwemFOZ2Iwc1BMaEZXTmMKLS0tIER1OXRnbDhQZ1F4czZPSzk4Q21T
            LzdQSEJGOXlZaTYycGtTaXQ5UlhtK28K+o2mV5qV4GDSQL3lSOH2im8Oab7tr0wC
            o3G/GiW8jCMBVVcWEAzvb1pUt5BTrZNDt7ZDMqNDsvEdw9+X/vh+MA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fc4zw2juh0738kc878gfqtkhxfztju5vanxue9jyzq78m4hq4g2qscnp3y
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:IeH1pBjwca/SIh08lpvuXoUuM1n2/gANsU9dZ9qEcbBLIoqZIIfEGSwjGLyheIpv2wamag9KtF8qVAch3XRfQkuAj1uClepBk+LWYcWRd8O24FGt9N7TZC9vCfdhkrwV5OvDIpjpS5J5mCrpZ+m9GwOfwEfPfvkxo6btWEE7X5s=,iv:uMntVNf8ziJJwqVfsC2jefBh+PHvYJuG+gW2krIF2Z0=,tag:lOHFuFdjgzoNPB1aZcyTfA==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
