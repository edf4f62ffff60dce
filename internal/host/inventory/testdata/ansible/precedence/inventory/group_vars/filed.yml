ansible_user: ignored
