all:
  vars:
    ansible_user: ops
  hosts:
    node1: &first
      ansible_host: 192.0.2.1
      ip: 10.0.0.1
      ansible_port: 2200
    node2:
      <<: *first
      ansible_host: 192.0.2.2
      ip: 10.0.0.2
    node3:
      ansible_host: 192.0.2.3
      <<: [{ansible_user: first}, {ansible_user: second, ansible_port: 2203}]
    node4: {ansible_host: "2001:db8::4", ansible_user: replaced, ansible_user: twice}
  children:
    kube_control_plane:
      hosts:
        node[1:3]:
    kube_node:
      hosts: node4
    etcd:
      children:
        kube_control_plane:
    calico_rr:
      hosts: {}
