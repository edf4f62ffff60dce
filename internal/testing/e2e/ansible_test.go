//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestCLIReadsAnAnsibleInventoryAndRefusesToEditIt(t *testing.T) {
	t.Parallel()
	unseat := cliAlone(t, map[string]string{
		"hosts.ini": "[server]\ncp1 ansible_host=127.0.0.1 ansible_port=1 ansible_user=ops\n[balancers]\nlb\n",
		"cloud.yml": "plugin: openstack.cloud.openstack\n",
	})
	hosts := cliDocument[report.Hosts](unseat("hosts", "-c", "hosts.ini", "-o", "json").exits(0))
	if got := fmt.Sprint(hosts.Hosts[0].Alias, hosts.Hosts[0].Port, hosts.Hosts[0].Role, hosts.LeftOut); got !=
		fmt.Sprint("cp1", 1, "controller", []string{"lb"}) {
		t.Errorf("the hosts are %+v", hosts)
	}
	unseat("hosts", "-c", "cloud.yml").exits(2).says("ansible-inventory -i cloud.yml --list", "unseat hosts --kubeconfig")
	unseat("remove", "cp1", "--yes", "--update-inventory", "-c", "hosts.ini").exits(2).
		says("leave out --update-inventory")
}

func TestAReplacementSaysWhatToChangeInAnAnsibleInventory(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	s.addBlank("cp4")
	path := filepath.Join(s.Home(), "hosts.ini")
	text := fmt.Sprintf("first ansible_host=%s\nsecond ansible_host=%s\nthird ansible_host=%s\n"+
		"[masters]\nfirst\nsecond\nthird\n[all:vars]\nansible_user=%s\nansible_private_key_file=%s\n",
		s.at("cp1"), s.at("cp2"), s.at("cp3"), s.Host("cp1").Entry().SSH.User, s.KeyPath())
	s.must(os.WriteFile(path, []byte(text), 0o600))

	s.remove("third", "--update-inventory", "-c", path).refused(codes.BadInventory, "does not edit")
	s.wantUntouched("cp3")

	replaced := s.unseat("replace", "third", s.at("cp4"), "--reset", "--yes", "-c", path)
	s.joined(replaced, op.Replaced, "cp4")
	s.wantMembers("cp1", "cp2", "cp4")
	left := strings.Join(replaced.FollowUps, "\n")
	s.wantText(left, "before the next run of a playbook", "delete third at "+path+":3, "+path+":7.",
		"add cp4 as the last host of masters, with ansible_host="+s.at("cp4"))
	if replaced.InventoryPatch != "" || s.fileText(path) != text || strings.Contains(left, "k0sctl") {
		t.Errorf("the inventory was taken for k0sctl's:\n%s", replaced.transcript)
	}
	t.Log(left)
	s.unseat("doctor", "-c", path).says("InventoryDrift", "every group of the Ansible inventory")
}
