//go:build linux

// Command realhost brings up a cluster of real hosts for a person to work with.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"

	"github.com/unseat/unseat/internal/testing/realhost"
)

const usage = `Usage:
  realhost [FLAGS] shell              make a cluster, and open the operator's shell beside it
  realhost [FLAGS] up SOCKET          make a cluster, and keep it until "down"
  realhost [FLAGS] record FOLDER      make a cluster, and record a controller and a worker
  realhost exec SOCKET COMMAND...     run a command as the operator of that cluster
  realhost restore SOCKET             put the cluster back as it was made
  realhost poweroff|poweron SOCKET HOST
  realhost reimage SOCKET HOST        boot a host, or one of the spares cp4, cp5 and cp6, from a blank disk
  realhost down SOCKET

Flags:`

var (
	k0s        = flag.String("k0s", "", "make the cluster with the k0s at this `path`, and not with kubeadm")
	k0sctl     = flag.String("k0sctl", "", "have the k0sctl at this `path` install k0s")
	kubeVIP    = flag.String("kube-vip", "", "on kubeadm, run the kube-vip at this `path` in place of keepalived")
	noBalancer = flag.Bool("no-balancer", false, "have no floating address")
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	switch verb, count := flag.Arg(0), flag.NArg(); {
	case verb == "shell" && count == 1:
		os.Exit(withCluster(shell))
	case verb == "up" && count == 2:
		os.Exit(withCluster(func(c *realhost.Cluster) error { return serve(c, flag.Arg(1)) }))
	case verb == "record" && count == 2:
		os.Exit(withCluster(func(c *realhost.Cluster) error { return c.Record(flag.Arg(1)) }))
	case verb == "exec" && count > 2:
		os.Exit(report(execute(flag.Arg(1), flag.Args()[2:])))
	case (verb == "restore" || verb == "down") && count == 2,
		(verb == "poweroff" || verb == "poweron" || verb == "reimage") && count == 3:
		_, err := ask(flag.Arg(1), request{Verb: verb, Host: flag.Arg(2)})
		os.Exit(report(err))
	}
	flag.Usage()
	os.Exit(2)
}

func withCluster(use func(*realhost.Cluster) error) int {
	return realhost.Run(func() int {
		spec := realhost.Spec{Distribution: realhost.Kubeadm(), NoBalancer: *noBalancer}
		if *k0sctl != "" {
			spec.Distribution = realhost.K0sByK0sctl(*k0s, *k0sctl)
		} else if *k0s != "" {
			spec.Distribution = realhost.K0s(*k0s)
		}
		fmt.Fprintf(os.Stderr, "Making a %s cluster, which takes a minute or two.\n", spec.Distribution.Name)
		c, err := realhost.Start(spec)
		if c == nil {
			return report(err)
		}
		defer c.Close()
		if err == nil && *kubeVIP != "" {
			err = c.UseKubeVIP(*kubeVIP)
		}
		if err != nil {
			return report(fmt.Errorf("%w\n%s", err, c.Journals()))
		}
		return report(use(c))
	})
}

func shell(c *realhost.Cluster) error {
	fmt.Fprintln(os.Stderr, `Try "unseat members -c $INVENTORY", "kubectl get nodes" or "on cp1". "exit" ends it all.`)
	cmd := c.Command("bash", "--norc")
	cmd.Env = append(cmd.Env, "TERM="+os.Getenv("TERM"), "PS1=operator$ ")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if _, lastCommandFailed := errors.AsType[*exec.ExitError](err); lastCommandFailed {
		return nil
	}
	return err
}

func report(err error) int {
	if err != nil {
		fmt.Fprintln(os.Stderr, "realhost:", err)
		return 1
	}
	return 0
}
