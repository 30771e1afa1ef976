token: ENC[AES256_GCM,data:hOCZaFWtyeYEbNma,iv:vVPZR6gynqoKkwqyXuHuQXsjRGeYRh6Nr/9bT7alRKE=,tag:f8PCurgSSScoEL8+RTWwxg==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNzaC1lZDI1NTE5IFo5S3Q1USBxcWI5
            MUlFdXJ2Y1N3OWhmSzEyQkZpR3VtL1VtYnY2WDBjOWpCMmlIeHhJCmd2eloza25W
            a29VSHNzcU8wWjZJN0E1RGc2SjE2SnBqYndIaEhyNkVqUzQKLS0tIGxzdXI5YVB3
            U2lTUWlHK3JQNFFTeFIvbGp5enZRYW1hZUh3N2d0SGs1RVUKKKsSlSmOvZ06jzZZ
            O63yWEkqoUW0V2aTByDw8nq6VlYV5xNcwZCmtdWzIHNG0CO3UJdUulgKpjZm8OEQ
            dJP0yg==
            -----END AGE ENCRYPTED FILE-----
          recipient: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILABc51mnlKac8dDHGBCNM9czAt5eZHUsolMDgFq9lad
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNzaC1yc2EgNzFQbXhRCllISDZDZWFN
            b2dVa2UwV0ZUREQzVkZyUGtQM3RDQ2xzbmRFcStubERVK2p0R1FuZjBsckQ0Y1Jw
            TUZ1K0k2cXIKQ2FmSmdjdUREU3p1ZWFuTHNTQXN3WHdacGYzTzhLOFVkU1gvRFlE
            ZzUwWEQwS3BOcElIcVlJamRNRUNqcW5MVgo3NUlCeU9HRXNsTklPRitUdVBwb0FG
            ZE5FZnUvWlNiZUowYUs1TndtNUw3anVFd1dlbXI3R3hVcTkxeWorZGNwCnNJZzNN
            TDJDa1g1WFgrMjNqK25lQWhNOWd3dDNPaFgyNERVVGR5cWM4NWI4RWdqUHJxRTk0
            aDFab1NWV08zS3oKMnUzK1pFZ0dhdU9ZOUNMRkc4MlBHcmQ1dmJNZEJRTTNoZElL
            SFJvWjNVUHlXUGdnWTBrdGRQZWw1NmJjOEdZOApFTlhOeXRvSmtLTyttOEY3S2Uv
            WDBBCi0tLSBFVHlHVWhUcnVRMHVtSDJFODcxQ0QrdWJCYm1sYlBBUmszOUJQUmxu
            WHZnCoJJVaKoVWIlA7lCuxbzcnZiYIx7cVaVh6XOcCbAKeO7y0zATZiqNm4ZhSYH
            1ATBz1COO7fDB76JZWoqkXcDJhY=
            -----END AGE ENCRYPTED FILE-----
          recipient: ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQCbwN2cV5d7B8yQOzOjY84r8x+TTQkT3GSiMeZw3fMXG7rNQs5OZE5VRWu9VlqHuJnB9sB2ojQPeaYfqm6qBhBeYGT1ftOQ7tjfDbftaG7ONjVriXLRyD5TfoIGNkrDQ9WG1xcwS/FCAA1LY10FfxTjaVK7fNRe4kHvsXfja7WUeXtuLEpmd4jNXyS6AhcWA/Jh2mrxOLv5X3PgDqmOD/AnowNZeuKfdcjJ3gTmF29XyuM9u62wg88FEwSvC4igxds8UUoM8J4gdMrkDGEhatHv3OhACsdQekOw51m5UlY0HRfhLWp+GK2GqUm0qKs03ATC8E3udYhI307xlFPzK6qF
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IHNzaC1lZDI1NTE5ICt4eWFHUSBrampy
            TXhzemRtZ1JwYURydzVTb1l1MUEybWVFRjM4Q2IrTXJ0aUZyL2xRCitMRUpEVk44
            RUJvcmlqY1JXaHE1cExUUTRtbm1IU1NienFLcDFrZldnWUUKLS0tIFJ4dmFrVENQ
            WWh6eE13ak1UQWMvS3ZVQWtEMWZPZkhzRkk1amhucHRma1UKRpz7uM1B2CjqpeC8
            pw4YYbK6pPoVS1sH/HdxFwH6WDps42opABJBMKwUUJd9C4haJzjD5MQCHmvFQoti
            RggrkA==
            -----END AGE ENCRYPTED FILE-----
          recipient: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK90/w+GjSDLYehvhSIUCF1IEwCRscMCvq//SCnza+va
    lastmodified: "2026-12-25T19:31:09Z"
    mac: ENC[AES256_GCM,data:mEyZpygUdmyRGH3ZFLfeBeegYSZ8CWWmphV6bEKg77HTXkLR834hONJTJT8gK/Io//xXr5oMo3PsFwcHjZeselREoB7u33CT3XaUCLYQuaDoSATYNHmKH6yzDcY32KUxYTqlZhzkbv+3X+1ATekPgi5fKEwOUNsW3/iQdOIhTME=,iv:Hr2tBePI7tKcJwDZKOdYjGxYnhDOGbaAnnB+hr3sEic=,tag:sB++F1ni+uJbFPXX6E+giw==,type:str]
    unencrypted_suffix: _unencrypted
    version: 3.13.1
