# Serves the latency of vfs_read on each node, by container, on port 9470. Change the image to where
# you have pushed that of `./bootstrap image`, and the arguments to your question.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sonde
spec:
  selector:
    matchLabels: {app: sonde}
  template:
    metadata:
      labels: {app: sonde}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9470"}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      tolerations: [{operator: Exists}]
      containers:
        - name: sonde
          image: localhost/sonde:latest
          imagePullPolicy: IfNotPresent
          args: [latency, vfs_read, --by=container, --no-calibration, --serve=0.0.0.0:9470]
          ports: [{name: metrics, containerPort: 9470}]
          securityContext: {privileged: true}
          volumeMounts:
            # The names of these files tell each container's pod.
            - {name: containers, mountPath: /var/log/containers, readOnly: true}
      volumes:
        - {name: containers, hostPath: {path: /var/log/containers}}
