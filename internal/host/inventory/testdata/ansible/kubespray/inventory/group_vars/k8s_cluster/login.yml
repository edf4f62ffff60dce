ansible_ssh_private_key_file: /keys/cluster
