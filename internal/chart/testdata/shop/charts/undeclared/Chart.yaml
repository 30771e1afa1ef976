apiVersion: v2
name: undeclared
version: 0.1.0
