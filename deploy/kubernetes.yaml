# One job on three pods, from the Dockerfile's image. docs/clusters.md has the commands.
#
# The Service gives the first pod the name cg-0.cg, at which the others meet it.
apiVersion: v1
kind: Service
metadata:
  name: cg
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: cg
---
apiVersion: batch/v1
kind: Job
metadata:
  name: cg
spec:
  completionMode: Indexed
  # Both are the number after --nodes.
  completions: 3
  parallelism: 3
  # A pod that is started again cannot rejoin its job.
  backoffLimit: 0
  template:
    metadata:
      labels:
        app: cg
    spec:
      subdomain: cg
      restartPolicy: Never
      automountServiceAccountToken: false
      # Kubernetes would otherwise turn a Service named rankwise into RANKWISE_* variables.
      enableServiceLinks: false
      containers:
        - name: node
          # Replace this with the name under which you pushed the image.
          image: registry.example/rankwise
          args: [--nodes, "3", --rendezvous, "cg-0.cg:7077", --secret-file, /run/job/secret, -n, "12", cg]
          resources:
            limits: { cpu: "4", memory: 1Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: secret, mountPath: /run/job, readOnly: true }
      volumes:
        - name: secret
          secret: { secretName: cg }
