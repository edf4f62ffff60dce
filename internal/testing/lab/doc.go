// Package lab runs practice clusters for the demo, the tests and the benchmarks.
//
// Each host is a set of Linux namespaces with its own address, host name and file tree, an SSH
// server, a real etcd and, if asked, a real kube-apiserver. Only systemctl, the distribution and
// the kubelet are stand-ins.
//
// A test package calls [Main] from TestMain, and then [New] for each lab:
//
//	func TestMain(m *testing.M) { lab.Main(m) }
//
//	func TestRemoval(t *testing.T) {
//		l := lab.New(t, lab.Spec{})
//		lab.Must(t, l.Host("cp3").PowerOff())
//		out, err := l.Command("unseat", "members", "-c", l.Inventory()).CombinedOutput()
//		...
//	}
//
// Every control has taken effect when it returns, and gives up after [Patience].
package lab
