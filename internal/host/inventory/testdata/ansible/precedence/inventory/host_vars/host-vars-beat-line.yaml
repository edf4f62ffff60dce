ansible_user: file
