package guest

// Keys are the files of a CA's certificate, and of a certificate and key that it signed.
type Keys struct{ CA, Cert, Key string }

// ControlPlaneFiles are the files of Kubernetes' own programs, other than those for TLS.
type ControlPlaneFiles struct {
	// SigningKey signs the tokens of service accounts, and VerifyingKey checks them.
	SigningKey, VerifyingKey                  string
	ControllerKubeconfig, SchedulerKubeconfig string
}

// K0sControlPlaneFiles returns where k0s has them.
func K0sControlPlaneFiles(dataDir string) ControlPlaneFiles {
	pki := dataDir + "/pki/"
	return ControlPlaneFiles{pki + "sa.key", pki + "sa.pub", pki + "ccm.conf", pki + "scheduler.conf"}
}

// ControlPlane is where a host has what Kubernetes' own programs need.
type ControlPlane struct {
	Bootstrap
	// Programs is the folder of the programs.
	Programs            string
	Address, EtcdServer string
	Etcd, Serving       Keys
	ControlPlaneFiles
}

// Commands returns the command line of each program that the host runs, the API server's first.
func (c ControlPlane) Commands() [][]string {
	if !c.APIServer {
		return nil
	}
	if !c.Controllers {
		return [][]string{c.apiServer()}
	}
	controllers := append(c.client("kube-controller-manager", c.ControllerKubeconfig), "--controllers="+
		"deployment,replicaset,statefulset,daemonset,job,disruption,garbagecollector,podgc,namespace,"+
		"nodelifecycle,taint-eviction-controller,persistentvolume-binder,pvc-protection,pv-protection")
	return [][]string{c.apiServer(), c.client("kube-scheduler", c.SchedulerKubeconfig), controllers}
}

func (c ControlPlane) apiServer() []string {
	args := []string{
		c.Programs + "/kube-apiserver",
		"--advertise-address=" + c.Address,
		"--etcd-servers=" + c.EtcdServer,
		"--etcd-cafile=" + c.Etcd.CA,
		"--etcd-certfile=" + c.Etcd.Cert,
		"--etcd-keyfile=" + c.Etcd.Key,
		"--client-ca-file=" + c.Serving.CA,
		"--tls-cert-file=" + c.Serving.Cert,
		"--tls-private-key-file=" + c.Serving.Key,
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.VerifyingKey,
		"--service-account-signing-key-file=" + c.SigningKey,
		"--service-cluster-ip-range=10.96.0.0/24",
		"--allow-privileged=true",
		"--profiling=false",
		"--enable-priority-and-fairness=false",
		"--watch-cache=false",
	}
	// These plug-ins wait for work that only the controller manager does.
	plugins := "ServiceAccount"
	if !c.Controllers {
		plugins += ",TaintNodesByCondition,StorageObjectInUseProtection"
	}
	groups := "flowcontrol.apiserver.k8s.io/v1=false"
	if c.RBAC {
		args = append(args, "--authorization-mode=Node,RBAC")
	} else {
		groups += ",rbac.authorization.k8s.io/v1=false"
	}
	return append(args, "--disable-admission-plugins="+plugins, "--runtime-config="+groups)
}

func (c ControlPlane) client(program, kubeconfig string) []string {
	return []string{
		c.Programs + "/" + program, "--kubeconfig=" + kubeconfig,
		"--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000",
	}
}
