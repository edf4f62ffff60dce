apiVersion: v1
kind: Pod
metadata:
  name: kube-vip
  namespace: kube-system
spec:
  hostNetwork: true
  hostAliases:
    - {ip: 127.0.0.1, hostnames: [kubernetes]}
  containers:
    - name: kube-vip
      image: {{repository}}/kube-vip:1
      command: [kube-vip, manager]
      env:
        - {name: address, value: {{floatingAddress}}}
        - {name: port, value: "6443"}
        - {name: vip_interface, value: eth0}
        - {name: vip_subnet, value: "32"}
        - {name: vip_arp, value: "true"}
        - {name: cp_enable, value: "true"}
        - {name: cp_namespace, value: kube-system}
        - {name: vip_leaderelection, value: "true"}
        - {name: vip_leasename, value: plndr-cp-lock}
        - {name: vip_leaseduration, value: "5"}
        - {name: vip_renewdeadline, value: "3"}
        - {name: vip_retryperiod, value: "1"}
        - name: vip_nodename
          valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
      securityContext:
        capabilities: {add: [NET_ADMIN, NET_RAW]}
      volumeMounts:
        - {name: kubeconfig, mountPath: /etc/kubernetes/admin.conf}
  volumes:
    - name: kubeconfig
      hostPath: {path: /etc/kubernetes/admin.conf}
