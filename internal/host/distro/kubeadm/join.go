package kubeadm

import (
	_ "embed" // for the shell script
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/joining"
)

//go:embed join.sh
var join string

// joiner begins with 1.32, from which kubeadm always joins as a learner.
var joiner = &distro.Joiner{Shell: join, Since: "1.32", AddsItself: true, Recipe: recipe, Invitation: invitation}

var procedure = []string{
	"On a controller, run: kubeadm token create --print-join-command --certificate-key " +
		`"$(kubeadm init phase upload-certs --upload-certs | tail -n 1)"`,
	"On the new host, run the command that it prints.",
}

// sharedKeys are the same on all controllers. kubeadm makes the rest from them.
var sharedKeys = []string{
	"ca.crt", "ca.key", "sa.key", "sa.pub", "front-proxy-ca.crt", "front-proxy-ca.key", "etcd/ca.crt", "etcd/ca.key",
}

func recipe(join joining.Join, found distro.Items) (distro.Recipe, error) {
	files := distro.WithKeepalived(found.Files(), join.Newcomer)
	files = slices.DeleteFunc(files, func(file distro.File) bool { return file.Path == manifests+"/etcd.yaml" })
	for i := range files {
		file := &files[i]
		folder, name := path.Split(file.Path)
		switch component := strings.TrimSuffix(name, ".yaml"); {
		case folder != manifests+"/" && name != "kubelet":
			continue
		case slices.Contains([]string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}, component):
			// As a patch it also carries the edits that kubeadm's own configuration lacks.
			file.Path, file.When = "patches/"+component+"+merge.yaml", distro.Private
		case folder == manifests+"/":
			file.When = distro.Later // such as kube-vip, which must not take the address before the API server serves
			// kube-vip is often given the file that only the first controller has.
			file.Text = strings.ReplaceAll(file.Text, "/super-admin.conf", "/admin.conf")
		}
		file.Text = join.Newcomer.Readdress(file.Text)
	}
	return distro.Recipe{Files: files}, distro.RequireKeys(files, usualPKI, sharedKeys...)
}

// joinConfiguration is kubeadm's, in the version v1beta4.
type joinConfiguration struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Discovery  struct {
		File struct {
			KubeConfigPath string `json:"kubeConfigPath"`
		} `json:"file"`
	} `json:"discovery"`
	ControlPlane struct {
		LocalAPIEndpoint struct {
			AdvertiseAddress string `json:"advertiseAddress"`
			BindPort         int    `json:"bindPort,omitempty"`
		} `json:"localAPIEndpoint"`
	} `json:"controlPlane"`
	NodeRegistration struct {
		Name                  string          `json:"name"`
		CRISocket             string          `json:"criSocket,omitempty"`
		Taints                []joining.Taint `json:"taints"`
		KubeletExtraArgs      []argument      `json:"kubeletExtraArgs,omitempty"`
		IgnorePreflightErrors []string        `json:"ignorePreflightErrors"`
	} `json:"nodeRegistration"`
	Patches struct {
		Directory string `json:"directory"`
	} `json:"patches"`
}

type argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// discovery is a kubeconfig. Unlike discovery by token, it need not wait until the token has signed cluster-info.
const discovery = `apiVersion: v1
kind: Config
clusters: [{name: cluster, cluster: {server: %q, certificate-authority: ` + usualPKI + `/ca.crt}}]
users: [{name: newcomer, user: {token: %q}}]
contexts: [{name: join, context: {cluster: cluster, user: newcomer}}]
current-context: join
`

// failedCheck finds those of kubeadm's checks that concern the machine, and not what is installed on it.
var failedCheck = regexp.MustCompile(
	`\[ERROR (SystemVerification|Swap|NumCPU|Mem|FileContent-[^\]]+|FileExisting-[^\]]+)\]`)

func invitation(join joining.Join, found distro.Items) ([]distro.File, error) {
	newcomer := join.Newcomer
	config := joinConfiguration{APIVersion: "kubeadm.k8s.io/v1beta4", Kind: "JoinConfiguration"}
	config.Discovery.File.KubeConfigPath = distro.PrivateFolder + "/discovery.yaml"
	config.Patches.Directory = distro.PrivateFolder + "/patches"

	endpoint, node := &config.ControlPlane.LocalAPIEndpoint, &config.NodeRegistration
	endpoint.AdvertiseAddress = newcomer.Address()
	for _, file := range found.Files() {
		if api, _ := distro.ReadStaticPod(file.Text, "kube-apiserver"); file.Path == manifests+"/kube-apiserver.yaml" {
			endpoint.BindPort, _ = strconv.Atoi(api.Args.Value("--secure-port")) // zero is the usual port
		}
	}
	node.Name, node.CRISocket = newcomer.Node.Name, found.Line("socket")
	node.Taints = append([]joining.Taint{}, newcomer.Node.Taints...) // with none at all, kubeadm would add its own
	flags := distro.Words(distro.ServiceEnvironment("", found["kubelet-flags"])["KUBELET_KUBEADM_ARGS"])
	for _, flag := range flags.Without("--container-runtime-endpoint", "--pod-infra-container-image",
		"--hostname-override", "--register-with-taints", "--provider-id") {
		name, value, _ := strings.Cut(strings.TrimLeft(newcomer.Readdress(flag), "-"), "=")
		node.KubeletExtraArgs = append(node.KubeletExtraArgs, argument{name, value})
	}
	// The kubelet pulls whatever image it lacks. A check that a working controller fails too says nothing.
	node.IgnorePreflightErrors = []string{"ImagePull"}
	// The plan has seen that no member is there, and a disk of etcd's own has lost+found.
	node.IgnorePreflightErrors = append(node.IgnorePreflightErrors,
		"DirAvailable-"+strings.ReplaceAll(newcomer.Like.DataDir, "/", "-"))
	for _, check := range failedCheck.FindAllStringSubmatch(found["preflight"], -1) {
		node.IgnorePreflightErrors = append(node.IgnorePreflightErrors, check[1])
	}

	text, err := json.Marshal(config)
	kubeconfig := fmt.Sprintf(discovery, found.Line("server"), found.Line("token"))
	return []distro.File{
		{Path: "join.yaml", Mode: "600", Text: string(text), When: distro.Private},
		{Path: "discovery.yaml", Mode: "600", Text: kubeconfig, When: distro.Private},
	}, err
}
