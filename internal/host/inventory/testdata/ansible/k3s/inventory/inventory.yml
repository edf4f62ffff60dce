---
k3s_cluster:
  children:
    server:
      hosts:
        192.0.2.[11:13]:
    agent:
      hosts:
        edge-a:
          ansible_host: 192.0.2.21
          ansible_user: !unsafe pi
        edge-b.example.org:2222:
  vars:
    ansible_port: 22
    ansible_user: debian
    api_endpoint: "{{ groups['server'][0] }}"
    extra_server_args: --node-label price=$5
    token: !vault |
              $ANSIBLE_VAULT;1.1;AES256
              63623236623063666137323631633063323135623234306662376465396563326231616261633066
              6534323831646562316639326331376333333962363639310a383235366261336435363763346363
              65633236643264626438663635623063633031386635323435643835653861356636626435633537
              6566636331386364320a636437393736346433626665343962396635326233393932323338366563
              6631
