package inventory

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/host/remote"
)

// forbiddable are the request fields that a policy can forbid.
var forbiddable = []string{
	"reset", "gone", "allowSingle", "allowDegraded", "replan", "noBackup",
	"deleteEmptydirData", "deleteUnmanagedPods", "release", "repoint", "updateInventory", "fromBackup",
}

// readSettings reads the unseat key. It is strict, since a misspelt rule would
// guard nothing, and documents can add rules but never lift one.
func (l *loader) readSettings(settings node) {
	settings.each(func(setting node) {
		keys := []string{
			"requireapproval", "forbid", "kubeconfig", "context", "backupdir",
			"managementkubeconfig", "managementcontext", "sudopasswordfile",
		}
		if !slices.Contains(keys, strings.ToLower(setting.name)) {
			setting.failf("unknown key %.80q under unseat; the keys are requireApproval, forbid, kubeconfig, context, "+
				"backupDir, managementKubeconfig, managementContext and sudoPasswordFile", setting.name)
		}
	})
	l.Policy.RequireApproval = settings.get("requireApproval").boolean() || l.Policy.RequireApproval
	for _, item := range settings.get("forbid").items() {
		l.forbid(item)
	}
	kubeconfig, context, backupDir := settings.get("kubeconfig"), settings.get("context"), settings.get("backupDir")
	l.settle(&l.Kubeconfig, kubeconfig, l.besideFile(kubeconfig.text()))
	l.settle(&l.Context, context, context.text())
	l.settle(&l.BackupDir, backupDir, l.besideFile(backupDir.text()))
	kubeconfig, context = settings.get("managementKubeconfig"), settings.get("managementContext")
	l.settle(&l.ManagementKubeconfig, kubeconfig, l.besideFile(kubeconfig.text()))
	l.settle(&l.ManagementContext, context, context.text())
	password := settings.get("sudoPasswordFile")
	l.settle(&l.SudoPasswordFile, password, l.besideFile(password.text()))
}

// rejectStrayRules fails on a policy that is indented wrongly, and so would guard nothing.
func rejectStrayRules(parent node, keys ...string) {
	for _, key := range append(keys, "requireApproval", "forbid") {
		if stray := parent.get(key); stray.present() {
			stray.failf("%s has no effect here; unseat's settings go under a top-level unseat key", key)
		}
	}
}

// forbid takes a field by its own name or by its flag's.
func (l *loader) forbid(item node) {
	text := item.text()
	i := slices.IndexFunc(forbiddable, func(field string) bool {
		return strings.EqualFold(field, strings.ReplaceAll(text, "-", ""))
	})
	if i < 0 {
		item.failf("cannot forbid %.80q; the choices are %s", text, strings.Join(forbiddable, ", "))
	} else if !slices.Contains(l.Policy.Forbid, forbiddable[i]) {
		l.Policy.Forbid = append(l.Policy.Forbid, forbiddable[i])
	}
}

func (l *loader) settle(setting *string, at node, value string) {
	if value == "" {
		return
	}
	if *setting != "" && *setting != value {
		at.failf("%s differs from the one at %s", at.name, l.settled[at.name])
	}
	*setting, l.settled[at.name] = value, at.source()
}

func (l *loader) besideFile(path string) string {
	if path = remote.ExpandHome(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return absolute(filepath.Join(l.dir, path))
}
