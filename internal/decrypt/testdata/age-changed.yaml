db:
    port: ENC[AES256_GCM,data:2Z5ryg==,iv:DzM5LWSpqXgULxN9SBYJXl2a3l8yoR9UAF8eBu5GMoc=,tag:cXlEX/PmKv43GIDKaUeLCQ==,type:int]
    tls: ENC[AES256_GCM,data:09Mkkw==,iv:wTCN/BgobwHj0X+IFQ6DEtItPj2W/CtZVYgvgd8Z6/Y=,tag:G3bHoGuRNVdsGQCenozgPQ==,type:bool]
    hosts:
        - ENC[AES256_GCM,data:yw==,iv:oDGnp99X0TuFztTxW1PQ7MaDYTobn73C8BEVZCpbUMQ=,tag:jpSPw7FO8ohngzo7gkeN4Q==,type:str]
        - ENC[AES256_GCM,data:mQ==,iv:babpqYFrwgk5EVDm7evuRnR8HGTgf4TXo9qKg81JZKM=,tag:Y2xUn49WuPsEJTiy09hJjw==,type:str]
    gone: null
    password: ENC[AES256_GCM,data:x069obHwbnFWHcIMh2y9W7pVPc+tNsd2,iv:cF9NGEe+FPhCO7Ai/dCnru9jhKcUfOCnEqaDwX2JQLY=,tag:kw7JNnEdBEqDRsQqUPnuyQ==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSAzNVkxRE1tVjBuRDdBeklp
            L2l4dDBiM0lDTHUwV1paZkdWWEZKbnJRN0hJCnVuSVB3RmdvazQyVlRQeWtldS9k
            RllFd2E1Y2EvVlhnMWlaOGdKN2dGRDgKLS0tIGwyc3AyVExLTUE0Z0NFeXZWL3Fh
            NXREU29sR01TYU5ZaHQ2c2s2Y3RMVHcKFC6GAT4wcjUYtzc8kEIcquhQ42fwPx5O
            znk9pWV9vIiTINEXajAveYwXDRKVX2mZTVYxxiR5Y5+NahVJJxkevA==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1fc4zw2juh0738kc878gfqtkhxfztju5vanxue9jyzq78m4hq4g2qscnp3y
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:Nurap3ycwhth51WP90PZUeambP5+VOLfWTWIogqNuqv2MqcEbvKOtvZ2IXgmt9UJatKVxFY5XOeRuqMcdFwnv7Y2Z/q2H6nMop3TpKyY25OPUnR1zNWZbVJEQ6FWEVPB+yO3oj4DgMbfV74jOA/1vjL3/POxcGrE9MSxkJCL9j4=,iv:9Yjk9VB/HqAYz1r8Y9icGDVmb/k0AsD0LTVSaJlszWI=,tag:z5MRo888DIRtwingV8J5Xw==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
