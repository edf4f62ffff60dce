ansible_user: yml
