rke2_cluster:
  vars: {ansible_user: rocky}
  children:
    rke2_servers:
      hosts:
        server[0:2].example.org:
    rke2_agents:
      children:
        gpu:
          hosts:
            gpu0.example.org:
              node_labels: [accelerator=true]
        windows:
          vars: {ansible_connection: winrm}
          hosts:
            win0.example.org:
