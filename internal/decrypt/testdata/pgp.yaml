token: ENC[AES256_GCM,data:8P5Bc18QkxbCwsEq,iv:4tjmcLB6a3Ruce2abcneSqgUVZfZF1PdXRrwJOkSuxI=,tag:8tjp3/UmT4+tHGHr2+2fOA==,type:str]
sops:
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:xbBMQ8OT2t05hhTInMv9GUXDLro/7pDgIx0Zc7XfPb4/j8lwG2Ox8Ix0fxBbd7wVEivWtekyllDf2KS/TVca0FWzJRBg8ep8VTK0RZ+Tp9fjqbHnhp5zIfEHFyIl449JIhmiqbSs2qAvF7R/GPB4yFIsWyK2a6wgL6mZoKJAlNA=,iv:IMVFMnQSBltTncLqxO9MWEmCN8vtoiJL1bmZ7802QIU=,tag:0AXI1ull8Ouuu0JrIJPt6g==,type:str]
    pgp:
        - created_at: "2026-12-25T19:31:09Z"
          enc: |-
            -----BEGIN PGP MESSAGE-----

            hQGMAxYOyapQNBzFAQv/WLE0ucCI2lRd9l7qr4vwVBh294VWKcREBE91RzAcwRH9
            0XHaSIROKpCcxcmDSO2i+GV6yveDqbNM4eMbbw8kK4Q5FKHERhbGIP2NV34eYwPV
            6qctUrbmuwvhiASjpm2G86964qw+TSXLKEXiLj7EmoOJoctZgoK/LI0dUGaEl5lQ
            sbbMwgPlKujq31MGYgsKvlBO1wbEL+hcn+V96CKGPaZ8KbGlwoB+G53TPIVksAs+
            +4DKTdp+F76y0nYDK0hjrQRWH+r+z7MJweC/hHG2xpLABZauE1J4axaPLFRWCBk3
            bQZ8svi05hnTFRBuY3rT4N1jwEuCt0ndXMew1COnHP++3E01QwtvB52+nzT4buDM
            kpGDKvzR0KVny7kFuqI8I801wCkvloq+CfDNf2YNrk71DQsCGsgpnKCotgDjvgwq
            ESePaLnRK3EkLTjMvQHzDgzPtXdccwcv2GnVPfp6hsxo75SETFOwL1vxTjRPV876
            RC/9+ALI0JtPZKji7xkE0lwBXVAby4xwnTetIqFOSJpCKxtb43KhRyFzCK5DeyP9
            ULbHPJ0lMVmnIAl0X8+3+dKcxWB/9hxQ2mBdMRJlKA2sXIzez8BxqqKCYRrbYidn
            6NQ/cSGN4MhzhCcPpA==
            =GhqP
            -----END PGP MESSAGE-----
          fp: 370991872387FBC1E9DC63ACAB546FC8FFBBF745
    unencrypted_suffix: _unencrypted
    version: 3.13.1
