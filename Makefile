export CGO_ENABLED := 0

TOOLS := $(CURDIR)/.tools
export PATH := $(CURDIR)/bin:$(TOOLS)/bin:$(PATH)

# Each package with a lab keeps a core busy, and a starved etcd holds elections.
TEST_FLAGS ?= -p 2 -parallel 2 -timeout 25m
PACKAGES ?= ./...

.PHONY: build tools lab-tools machine-tools namespaces test test-tools test-unit test-full chaos lint lab demo clean
.NOTPARALLEL:

build:
	go build -o bin/ ./starter/unseat ./worker/unseat-worker

demo: namespaces build lab-tools
	@$(TOOLS)/bin/lab demo

lab: namespaces build lab-tools $(TOOLS)/bin/kubectl
	@$(TOOLS)/bin/lab shell

test: namespaces build tools
	go test -tags lab $(TEST_FLAGS) $(PACKAGES)

# These also need the Temporal CLI, Prometheus, Chromium, dqlite and OpenRC, which cannot be built from Go modules.
test-tools: namespaces build tools $(addprefix $(TOOLS)/bin/,temporal docker-compose) $(TOOLS)/openrc
	go test -tags tools ./deploy
	go test -tags lab,tools -run '^Test(Fleet|Dqlite|OpenRC)' $(TEST_FLAGS) ./internal/e2e

test-full: export UNSEAT_TEST_FULL := 1
test-full: TEST_FLAGS += -timeout 3h
test-full: machine-tools test test-tools

SEED ?= 1
ROUNDS ?= 20
chaos: namespaces build tools
	UNSEAT_CHAOS_SEED=$(SEED) UNSEAT_CHAOS_ROUNDS=$(ROUNDS) go test -tags lab -count 1 -v -parallel 4 -timeout 6h -run '^TestChaos$$' ./internal/e2e

test-unit:
	go test $(PACKAGES)

lint: $(TOOLS)/bin/golangci-lint $(TOOLS)/bin/workflowcheck
	@files=$$(gofmt -l $$(go list -e -tags lab,tools -f '{{.Dir}}' ./...) | sort -u); \
		test -z "$$files" || { echo "Run gofmt -w on:" $$files >&2; exit 1; }
	go vet -tags lab,tools ./...
	$(TOOLS)/bin/golangci-lint run
	$(TOOLS)/bin/workflowcheck -test=false ./workflows/...

clean:
	rm -rf bin .tools

# Compiles one small package, so a machine without namespaces hears of it at once.
namespaces:
	@go run ./internal/lab/cmd/check

tools: lab-tools $(addprefix $(TOOLS)/bin/,kube-controller-manager kube-scheduler kubectl)

lab-tools: $(TOOLS)/bin/kube-apiserver
	go build -o $(TOOLS)/bin/ $(addprefix ./internal/lab/cmd/,etcd lab lab-host lab-distro)

# Minutes to compile, so `make test` has stand-ins for them.
machine-tools:
	.ci/tools/machines/install $(TOOLS)

# Unpacked and not installed, which would change how this machine boots.
$(TOOLS)/openrc:
	rm -rf $@.part && mkdir -p $@.part
	cd $@.part && apt-get download openrc $$(apt-cache depends openrc | grep -Eo 'lib(rc|einfo)[0-9]\w*' | sort -u) && \
		for package in *.deb; do dpkg -x $$package . && rm $$package || exit 1; done
	mv $@.part $@

$(TOOLS)/bin/%:
	.ci/tools/install $* $(TOOLS)
