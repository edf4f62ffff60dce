ansible_user: debian
