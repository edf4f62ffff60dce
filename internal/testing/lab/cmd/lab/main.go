//go:build linux

// Command lab starts a practice cluster, and either shows a removal on it or opens a shell beside it.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

func main() {
	uses := map[string]func(*lab.Lab) error{"demo": demo, "shell": shell}
	if len(os.Args) != 2 || uses[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: lab demo|shell")
		os.Exit(2)
	}
	os.Exit(sandbox.Run(func() int {
		if err := inLab(uses[os.Args[1]]); err != nil {
			fmt.Fprintln(os.Stderr, "lab:", err)
			return 1
		}
		return 0
	}))
}

func inLab(use func(*lab.Lab) error) error {
	fmt.Println("Starting three controllers, each with SSH, etcd and kube-apiserver, on a network with no route out.")
	l, err := lab.Start(lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))})
	if err != nil {
		return err
	}
	return errors.Join(use(l), l.Close())
}
