server:
  hosts:
    s2: {ansible_host: 192.0.2.22}
agent:
  hosts:
    a1: {ansible_host: 192.0.2.31}
