---
ansible_user: ops
ansible_become: true
ansible_become_password: "{{ vault_sudo }}"
kube_cert_dir: "{{ kube_config_dir }}/ssl"
motd: costs $5, or ${UNSET:-nothing}
