apiVersion: v1
kind: Service
metadata: {name: charts}
spec:
  selector: {app: charts}
  ports: [{port: 9418}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: charts}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: charts}
  template:
    metadata:
      labels: {app: charts}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: git
          image: {{ quote .Values.image }}
          command:
            - sh
            - -ec
            - |
              git init --quiet /tmp/charts.git
              cd /tmp/charts.git
              tar -xf /content/charts.tar
              git add .
              git -c user.name=test -c user.email=test@example.org commit --quiet --message charts
              exec git daemon --export-all --base-path=/tmp --max-connections=0
          readinessProbe:
            tcpSocket: {port: 9418}
            periodSeconds: 2
          volumeMounts: [{name: content, mountPath: /content}]
      volumes:
        - name: content
          configMap: {name: {{ quote .Values.configMap }}}
