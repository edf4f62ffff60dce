package inventory

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/host/inventory/ansible"
	"github.com/unseat/unseat/internal/host/remote"
)

// sshArguments is what counts for us in a command line of ssh.
type sshArguments struct {
	// options are "Keyword value" lines. The first of a keyword wins.
	options    []string
	configPath string
	// proxy is the first ProxyJump or ProxyCommand among the options.
	proxyKeyword, proxy string
	// forward is the value of -W.
	forward     string
	destination string
	// unusual means that there is an argument which we do not act on, and which may change where ssh connects.
	unusual bool
	words   int
}

// The letters of ssh's flags.
const (
	flagsWithValue = "BbcDEeFIiJLlmOoPpQRSWw"
	harmlessFlags  = "AaCqTtvXxY"
)

var flagKeywords = map[byte]string{'i': "IdentityFile", 'J': "ProxyJump", 'l': "User", 'p': "Port"}

// harmlessKeywords do not change where ssh connects, or as whom.
var harmlessKeywords = []string{
	"batchmode", "compression", "controlmaster", "controlpath", "controlpersist", "forwardagent", "loglevel",
	"serveralivecountmax", "serveraliveinterval", "stricthostkeychecking",
}

// maxSSHWords keeps the work for each host small: every option is compared with those before it.
const maxSSHWords = 64

// add reads more words. Its error ends a sentence.
func (a *sshArguments) add(words []string) error {
	if a.words += len(words); a.words > maxSSHWords {
		return fmt.Errorf("gives ssh more than the limit of %d arguments", maxSSHWords)
	}
	for i := 0; i < len(words); i++ {
		flags, isFlag := strings.CutPrefix(words[i], "-")
		if !isFlag {
			a.setDestination(words[i])
			continue
		}
		at := strings.IndexAny(flags, flagsWithValue)
		if at < 0 {
			at = len(flags)
		}
		if a.unusual = a.unusual || strings.Trim(flags[:at], harmlessFlags) != ""; at == len(flags) {
			continue
		}
		value := flags[at+1:]
		if value == "" {
			if i++; i == len(words) {
				return fmt.Errorf("has no value behind -%c", flags[at])
			}
			value = words[i]
		}
		if strings.ContainsFunc(value, unprintable) {
			return errors.New("has a line break or a tab within an argument")
		}
		a.setFlag(flags[at], value)
	}
	return nil
}

func (a *sshArguments) setDestination(word string) {
	a.unusual = a.unusual || a.destination != "" || strings.Contains(word, ":")
	at := strings.LastIndex(word, "@")
	a.set("User", word[:max(at, 0)])
	a.destination = word[at+1:]
}

func (a *sshArguments) setFlag(flag byte, value string) {
	switch keyword, isOption := flagKeywords[flag]; {
	case isOption:
		a.set(keyword, value)
	case flag == 'F' && value == "none":
		a.configPath = os.DevNull
	case flag == 'F':
		a.configPath = value
	case flag == 'W':
		a.forward = value
	case flag == 'o':
		value = strings.TrimSpace(value)
		end := strings.IndexAny(value+" ", " =")
		a.setOption(value[:end], strings.TrimLeft(value[end:], " ="))
	default:
		a.unusual = true
	}
}

// set adds an option whose value is one word, unless that is empty.
func (a *sshArguments) set(keyword, word string) {
	if word != "" {
		a.setOption(keyword, strconv.Quote(word))
	}
}

func (a *sshArguments) setOption(keyword, value string) {
	switch keyword = strings.ToLower(keyword); {
	case !remote.UsesOption(keyword):
		a.unusual = a.unusual || !slices.Contains(harmlessKeywords, keyword)
		return
	case strings.HasSuffix(keyword, "knownhostsfile") && unquote(value) == os.DevNull:
		// It is meant to turn off the check of host keys. We always check, and would then know no host.
		return
	case strings.HasPrefix(keyword, "proxy") && !a.hasProxy():
		a.proxyKeyword, a.proxy = keyword, value
	}
	a.options = append(a.options, keyword+" "+value)
}

func (a *sshArguments) hasProxy() bool { return a.proxyKeyword != "" }

// jump returns the arguments of a ProxyCommand that is no more than `ssh -W %h:%p HOST`. Such a host is taken as a
// bastion, so that its key is checked, it is shown, and a worker needs no ssh program.
func (a *sshArguments) jump() (inner sshArguments, isJump bool) {
	needsShell := strings.ContainsAny(a.proxy, "$`;|&<>()*#")
	if a.proxyKeyword != "proxycommand" || needsShell || strings.Count(a.proxy, "%") != 2 {
		return inner, false
	}
	words, err := ansible.Words(a.proxy)
	if err != nil || len(words) == 0 || !slices.Contains([]string{"ssh", "/usr/bin/ssh"}, words[0]) {
		return inner, false
	}
	err = inner.add(words[1:])
	toHost := inner.forward == "%h:%p" || inner.forward == "[%h]:%p"
	return inner, err == nil && toHost && inner.destination != "" && !inner.unusual
}
