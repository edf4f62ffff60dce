{{if .Controller -}}
apiVersion: k0s.k0sproject.io/v1beta1
kind: ClusterConfig
metadata:
  name: k0s
spec:
  telemetry:
    enabled: false
  api:
    address: {{.Address}}
{{- if not .Cluster.NoBalancer}}
    externalAddress: {{floatingAddress}}
{{- end}}
  storage:
    type: etcd
    etcd:
      peerAddress: {{.Address}}
  images:
    default_pull_policy: Never
    pause: {image: {{repository}}/busybox, version: "1"}
    kubeproxy: {image: {{repository}}/kube-proxy, version: {{.Cluster.KubernetesVersion}}}
  network:
    provider: custom
    serviceCIDR: {{serviceSubnet}}
{{- if not .Cluster.NoBalancer}}
    controlPlaneLoadBalancing:
      enabled: true
      type: Keepalived
      keepalived:
        vrrpInstances:
          - {virtualIPs: [{{floatingAddress}}/24], authPass: unseat, interface: eth0}
{{- end}}
  workerProfiles:
    - name: default
      values:
        cgroupsPerQOS: false
        enforceNodeAllocatable: [none]
        kubeletCgroups: ""
        kubeReservedCgroup: ""
        failSwapOn: false
        failCgroupV1: false
        protectKernelDefaults: true
        imageGCHighThresholdPercent: 100
        evictionHard: {nodefs.available: 0%}
{{- end}}
