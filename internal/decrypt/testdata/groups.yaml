token: ENC[AES256_GCM,data:Rh3lXtMc3W9v0rbA,iv:95/hcfne/oebeOM5+3jMBaTQuBpbSV4eRg0lP3H53Bk=,tag:RGSiDkLquTzmws4UqTqmVw==,type:str]
sops:
    key_groups:
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSA0K2RPeUkra3JNTm82Wm1O
                Y2t0QkhvQ20xckFIdk1EUTk2Rmg3TE5IQ1hJCkt4SmtlSk9IbSs4YkhCY1FVQVZy
                TkFBTDMycFpIV05GcnRFOWFudHhRSVEKLS0tIEFIRWVPT2QzRnpNZGNZb2U0aGxi
                WWc1VFFNTW5vZjMrbmoraitwdWJKNlUKypUVpW0njoYQVUnZRWJrmzo8qiG3J8Rx
                LmLXT0qo+1FS6EkuEzTsK9BidSijYxJqDZn/DM/kEc/c0HxFs4A05ss=
                -----END AGE ENCRYPTED FILE-----
              recipient: age1fc4zw2juh0738kc878gfqtkhxfztju5vanxue9jyzq78m4hq4g2qscnp3y
          hc_vault: []
        - age:
            - enc: |
                -----BEGIN AGE ENCRYPTED FILE-----
                YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBKVEhXd2wzVlc3em5JQ3Z2
                UFFsbkFlc2MyZVpNcDVtbi9BY1NJbW5uL3lBClNIenBYelcyV0U0Z1dRaStWbUNT
                SkVXYmRVSVNIR09iRkVSaG9ZZWxZQ2cKLS0tIDk0QkE5ODRWcGgwUFExMEJueExp
                VnFzdWFPdFV1VkdLYllTU0pKZUEvdUUK7zoiu3r/insvLYgxT/pviczynPi2mWEh
                +k9zRHCV6+PRPAtSwQX/mA83Oa5VxL77GWYiG0QUTTvPefvcQjHjnvE=
                -----END AGE ENCRYPTED FILE-----
              recipient: age102z07cdn8876svk75mgh9zh3vxfc7rrk3zrpqjkm4zc39uwfu9nqfw2uzc
          hc_vault: []
        - age: []
          hc_vault: []
          pgp:
            - created_at: "2026-12-25T19:31:09Z"
              enc: |-
                -----BEGIN PGP MESSAGE-----

                hQGMAxYOyapQNBzFAQwAmImHEiO9Wijhw0OJhq0+9P/LyiYiF+rg/rR/D/p3A/HG
                wpVANgt0eaR3Ql3MYGlhQ1OkGS7isLEeGB1+CPEA7v3nsQiX5mmqyGZ0pRsoFZgm
                Othe0YEIYriUvPN6bTZhnCyl1NYYpQ9jbqTn9LU4yF6jNh45KJAk+BH+17YpIkeA
                E5XdmKtWHLpMoANyHD9gp9JVa5ndP5KtDdr3wcADrEaQd7zrYVQqgJRxW8P82nss
                T/jQtpKxSTePzc4gKPCbeAJ5N1AX9Eo8hUzAgv1IqUgSEa4wBXw/MMtyeFnegbMV
                DvAkNNiAQCfzD70cciPE7JjXCr6GMzrtJtiwPwXHU82p1JPHxXoVTGMCeaORymw2
                aP2NmfLrBuHheVn6IcHTncBQRJAmT5W/mBJGMQqaQlwY/+ZaejcyjhY7UaMBhjh4
                xDtuLIq8arCQGVWqXl8XqWGPqzfRiAzlOCuqWXC2EtW/toTvSF+UoZ7oonSK4KvI
                LdMzhbEugdX7dODHRrj60l8BN7yG0bf4mUz1kViPgzXjXZK0YlWTXUww4N22fkNK
                zzTeiKd0OErHemi3I56BGOl4nU03jWAPB6r1d/ZPuaOHmKAPyj5Vj47pUhm9yzP3
                1arz2/P3XFP3uRTeEd+U3w==
                =Iq71
                -----END PGP MESSAGE-----
              fp: 370991872387FBC1E9DC63ACAB546FC8FFBBF745
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:+qjzO7B1Mb8mhW36E8DVGSGC4br+pSRM1T/kdqa1b89pII48qPUQHzHAc+rebNqz8OFbTpIubtoHv5v3urJmsuqTq6iiTeWkwrLxCBm35vOMp8BMWX2KtuMvXa3KBq99ANhdczka/1YZlB9/oFameGmdi4JvravC93VMg83VNL4=,iv:tQYtta1B0qm2g2086dx+mu9azJKWMgUjH3BZzv0aiwE=,tag:bsdhDXc5qQzyer91hMVLkQ==,type:str]
    shamir_threshold: 2
    unencrypted_suffix: _unencrypted
    version: 3.13.1
