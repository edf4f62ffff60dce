{{- $token := "unseat.0123456789abcdef"}}
{{- $certificateKey := "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}}
{{- $first := eq .Name "cp1" -}}
apiVersion: kubeadm.k8s.io/v1beta4
kind: {{if $first}}InitConfiguration{{else}}JoinConfiguration{{end}}
nodeRegistration:
  taints: []
  imagePullPolicy: Never
  # The checks want a kernel's configuration, a default route and the stock sandbox image.
  ignorePreflightErrors: [all]
  kubeletExtraArgs:
    - {name: node-ip, value: {{.Address}}}
{{- if not $first}}
discovery:
  bootstrapToken:
    apiServerEndpoint: {{.Cluster.APIAddress}}:6443
    token: {{$token}}
    unsafeSkipCAVerification: true
{{- if .Controller}}
controlPlane:
  localAPIEndpoint: {advertiseAddress: {{.Address}}}
  certificateKey: {{$certificateKey}}
{{- end}}
{{- else}}
localAPIEndpoint: {advertiseAddress: {{.Address}}}
bootstrapTokens: [{token: {{$token}}}]
certificateKey: {{$certificateKey}}
skipPhases: [addon/coredns]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: {{.Cluster.KubernetesVersion}}
controlPlaneEndpoint: {{.Cluster.APIAddress}}:6443
imageRepository: {{repository}}
# RSA keys take seconds to make.
encryptionAlgorithm: ECDSA-P256
etcd:
  local: {imageTag: ETCD_VERSION}
networking:
  podSubnet: 10.244.0.0/16
  serviceSubnet: {{serviceSubnet}}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: [none]
failSwapOn: false
protectKernelDefaults: true
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
# The size of the conntrack table is a setting of the whole machine.
conntrack: {maxPerCore: 0}
{{- end}}
