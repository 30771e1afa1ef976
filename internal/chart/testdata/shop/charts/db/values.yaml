service: {port: 5432}
tuning: {a: 1, b: 2}
