{{if ne .Distribution.Name "k0s" -}}
hosts:
{{- range .Hosts}}
  - ssh: {address: {{.Address}}, user: ops, keyPath: ~/.ssh/id_ed25519}
{{- end}}
{{- end}}
