// Package realhost runs a real kubeadm or k0s cluster on one Linux machine. Each host is a Debian
// container that boots systemd, with sshd, PAM and sudo. The hosts have no route out, and end with
// the program that started them.
//
// A program calls [Run] first, then [Start]. One cluster runs at a time in each program, and any
// number of programs can run at once. See docs/real-hosts.md.
package realhost
