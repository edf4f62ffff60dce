ansible_user: yaml
ansible_port: 1
