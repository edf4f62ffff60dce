all:
  vars:
    ansible_user: ops
  hosts:
    short:
      ansible_ssh_common_args: -J gate@192.0.2.200:2200
    option:
      ansible_ssh_extra_args: >
        -o StrictHostKeyChecking=no
        -oProxyJump=gate@192.0.2.200:2200,inner@192.0.2.201:2201
    common-beats-extra:
      ansible_ssh_common_args: -o 'ProxyJump gate@192.0.2.200:2200'
      ansible_ssh_extra_args: -o ProxyJump=other@192.0.2.202:2202
    variables-beat-common:
      ansible_port: 2201
      ansible_ssh_common_args: -o Port=1 -o User=nobody
    args-beat-variables:
      ansible_port: 1
      ansible_ssh_args: -Cp2202 -l early
    port-from-common:
      ansible_ssh_common_args: -p 2203 -o HostName=192.0.2.9
