ansible_user: ops
