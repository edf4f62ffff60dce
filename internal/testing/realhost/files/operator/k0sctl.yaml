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
{{- end}}
{{- if not .NoBalancer}}
  k0s:
    config:
      spec:
        api:
          externalAddress: {{floatingAddress}}
{{- end}}
{{- end}}
