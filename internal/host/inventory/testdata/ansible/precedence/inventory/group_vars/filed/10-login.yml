ansible_user: early
ansible_port: 2210
