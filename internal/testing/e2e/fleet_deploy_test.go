//go:build lab && tools

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// composeService is a service as `docker-compose config` prints it.
type composeService struct {
	Image       string
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct {
		Type, Source, Target string
		ReadOnly             bool `json:"read_only"`
	}
}

// compose validates docker-compose.yml, with the lab's inventories and keys.
func (f fleet) compose() map[string]composeService {
	file, err := filepath.Abs("../../../docker-compose.yml")
	f.must(err)
	config := f.Command("docker-compose", "--file", file, "config", "--format", "json")
	config.Env, config.Stderr = append(config.Env, "UNSEAT_CLUSTERS="+f.clusters,
		"UNSEAT_SSH="+filepath.Dir(f.KeyPath())), f.t.Output()
	output, err := config.Output()
	f.must(err)
	var project struct{ Services map[string]composeService }
	f.must(json.Unmarshal(output, &project))
	for name, service := range project.Services {
		if service.Image != "" && !regexp.MustCompile(`^[a-z/-]+:v?\d+\.\d+`).MatchString(service.Image) {
			f.t.Errorf("%s: image %s is not pinned", name, service.Image)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				f.t.Errorf("%s publishes a port beyond loopback", name)
			}
		}
		for _, volume := range service.Volumes {
			if volume.Type == "bind" && !volume.ReadOnly {
				f.t.Errorf("%s can write to %s", name, volume.Source)
			}
		}
	}
	return project.Services
}

// natively runs a worker's command and environment with no container: a folder with links stands
// for its mounts, and loopback for its network.
func (f fleet) natively(service composeService) fleetWorker {
	root, port := f.t.TempDir(), nextPort()
	for _, volume := range service.Volumes {
		f.must(errors.Join(os.MkdirAll(filepath.Dir(root+volume.Target), 0o700),
			os.Symlink(volume.Source, root+volume.Target)))
	}
	translate := func(word string) string {
		if filepath.IsAbs(word) {
			return root + word
		}
		return strings.NewReplacer("temporal:7233", f.address, ":9464", ":"+port).Replace(word)
	}
	var env, args []string
	for name, value := range service.Environment {
		env = append(env, name+"="+translate(value))
	}
	for _, word := range service.Command {
		args = append(args, translate(word))
	}
	w := fleetWorker{f.daemon(env, "unseat-worker", args...), "127.0.0.1:" + port}
	f.awaitPage(translate(service.Healthcheck.Test[len(service.Healthcheck.Test)-1]), "^ok")
	return w
}

// prometheus runs with deploy's own files, but in seconds what they do in minutes.
func (f fleet) prometheus(workers ...fleetWorker) (url string) {
	dir, address := f.t.TempDir(), "127.0.0.1:"+nextPort()
	edits := []string{"15s", "200ms", "for: 2m", "for: 1s"}
	for i, w := range workers {
		edits = append(edits, fmt.Sprintf("worker-%d:9464", i+1), w.address)
	}
	for _, name := range []string{"prometheus.yml", "alerts.yml"} {
		text, err := os.ReadFile("../../../deploy/" + name)
		f.must(err)
		f.write(filepath.Join(dir, name), strings.NewReplacer(edits...).Replace(string(text)))
	}
	f.daemon(nil, "prometheus", "--config.file", filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path",
		dir, "--web.listen-address", address)
	return "http://" + address
}

func TestFleetFromTheComposeFileRaisesAlerts(t *testing.T) {
	f := newFleet(t, lab.Spec{Controllers: true})
	services := f.compose()
	prometheus := f.prometheus(f.natively(services["worker-1"]), f.natively(services["worker-2"]))

	dropBudget := f.budgetedPod("cp3")
	byAddress := fmt.Sprintf(`{"cluster":"prod","host":"%s"}`, f.Host("cp3").Address())
	f.startRun("blocked", byAddress)
	f.awaitPage(prometheus+"/api/v1/alerts",
		`The drain of node cp3 in cluster prod is held by budget default/keep-db"\},"state":"firing"`)

	// A worker looks for stranded runs when it starts, whoever ran them.
	f.temporal("workflow", "terminate", "--workflow-id", "blocked")
	f.must(lab.Await("the listing", func(context.Context) error {
		if output := f.temporal("workflow", "list"); !strings.Contains(output, "Terminated") {
			return errors.New(output)
		}
		return nil
	}))
	f.metric(f.worker(), `unseat_stranded_run\{cluster="prod",node="cp3",workflow="blocked"\}`)
	f.unseat("restore", "cp3").succeeded()
	f.worker().awaitText(`"msg":"a run that ended short holds no claim","cluster":"prod","workflow":"blocked"`)

	f.must(dropBudget())
	f.startRun("removed", byAddress)
	f.result("removed").is(op.Removed, f.id("cp3"))
	f.awaitPage(prometheus+"/api/v1/query?query=unseat_runs_total", `"node":"cp3","outcome":"Removed"`)
	f.awaitPage(prometheus+"/api/v1/query?query=unseat_drain_blocked", `"result":\[\]`)
}
