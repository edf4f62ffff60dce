{{if eq .Distribution.Name "k0s" -}}
apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
metadata:
  name: real
spec:
  hosts:
{{- range .Hosts}}
    - ssh: {address: {{.Address}}, user: ops, keyPath: ~/.ssh/id_ed25519}
      role: {{if .Controller}}controller+worker{{else}}worker{{end}}
{{- if $.Distribution.K0sctl}}
      privateAddress: {{.Address}}
      useExistingK0s: true # there is no route out
{{- if .Controller}}
      noTaints: true
      installFlags:
        - --disable-components=update-prober,konnectivity-server,coredns,metrics-server,network-provider,helm,windows-node
{{- end}}
{{- end}}
{{- end}}
{{- if .Distribution.K0sctl}}
  k0s:
    version: {{.K0sVersion}}
{{- else if not .NoBalancer}}
  k0s:
    config:
      spec:
        api:
          externalAddress: {{floatingAddress}}
{{- end}}
{{- end}}
