package inventory

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// readInstaller notes which program a cluster's document is for.
func (l *loader) readInstaller(document node) {
	if l.Installer.Name = hostinfo.K0sctl; strings.EqualFold(document.get("kind").peek(), "MkeConfig") {
		l.Installer.Name = hostinfo.Mkectl
	}
	l.readSANs(document.get("spec", "k0s", "config"))
}

// readSANs never fails, since no removal depends on them.
func (l *loader) readSANs(config node) {
	installer := &l.Installer
	installer.HasConfig = installer.HasConfig || config.present() && len(config.yaml.Content) > 0
	sans := config.get("spec", "api", "sans")
	if !sans.is(yaml.SequenceNode) {
		installer.Unread = installer.Unread || sans.present()
		return
	}
	for _, san := range sans.items() {
		installer.SANs = append(installer.SANs, san.peek())
		installer.Unread = installer.Unread || strings.Contains(san.peek(), unsetStart)
	}
}
