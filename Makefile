export CGO_ENABLED := 0

TOOLS := $(CURDIR)/.tools
export PATH := $(CURDIR)/bin:$(TOOLS)/bin:$(PATH)

# Lab tests mostly wait, but too many at once starve etcd, which then holds elections.
TEST_FLAGS ?= -p 2 -parallel 4 -count 1 -vet=off -timeout 40m
PROGRAMS := ./starter/unseat ./worker/unseat-worker
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
PACKAGES ?= ./...

.PHONY: build install dist bench record tools lab-tools machine-tools namespaces test test-tools test-unit test-race test-full chaos lint lab demo clean
.PHONY: real-tools test-real test-k0s bench-real record-real real-lab
.NOTPARALLEL:

build:
	go build -ldflags '-s -w' -o bin/ $(PROGRAMS)

# Into $GOBIN, by default ~/go/bin.
install:
	go install -ldflags '-s -w' $(PROGRAMS)

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=unseat-$${platform%/*}-$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath -buildvcs=auto -ldflags '-s -w' -o dist/$$name/ $(PROGRAMS); \
		cp LICENSE README.md CHANGELOG.md dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz >SHA256SUMS

demo: namespaces build lab-tools
	@$(TOOLS)/bin/lab demo

lab: namespaces build lab-tools $(TOOLS)/bin/kubectl
	@$(TOOLS)/bin/lab shell

test: namespaces build tools
	go test -tags lab $(TEST_FLAGS) $(PACKAGES)

# These need programs that no Go module builds, such as OpenSSH and the Temporal CLI. .ci/run installs them.
test-tools: namespaces build tools $(addprefix $(TOOLS)/bin/,temporal docker-compose) $(TOOLS)/openrc
	go test -tags lab,tools $(TEST_FLAGS) ./deploy ./internal/host/distro ./internal/host/remote ./internal/host/fence
	go test -tags lab,tools -run '^Test(Fleet|Dqlite|OpenRC)' $(TEST_FLAGS) ./internal/testing/e2e

test-full: export UNSEAT_TEST_FULL := 1
test-full: TEST_FLAGS += -timeout 3h
test-full: machine-tools test test-tools

# Real hosts. K0S, K0SCTL, KUBE_VIP, UNSEAT and BASELINE are paths of binaries: see docs/real-hosts.md.
REAL_ENV = UNSEAT_REAL_ROOT=$(TOOLS)/debian UNSEAT_REAL_K0S=$(abspath $(K0S)) UNSEAT_REAL_KUBE_VIP=$(abspath $(KUBE_VIP)) \
	UNSEAT_REAL_K0SCTL=$(abspath $(K0SCTL)) UNSEAT_REAL_UNSEAT=$(abspath $(UNSEAT)) UNSEAT_REAL_BASELINE=$(abspath $(BASELINE))
REAL_TEST = $(REAL_ENV) go test -tags real -count 1 -vet=off -v -timeout 90m ./internal/testing/realhost
REAL_CLUSTER = $(REAL_ENV) $(TOOLS)/bin/realhost $(if $(K0S),-k0s $(K0S)) $(if $(K0SCTL),-k0sctl $(K0SCTL)) $(if $(KUBE_VIP),-kube-vip $(KUBE_VIP))
RUN ?= .

test-real: override K0S :=
test-real: real-tools build
	$(REAL_TEST) -run '$(RUN)'

test-k0s:
	@test -f '$(K0S)' -a -x '$(K0S)' || { echo 'Give the path of a k0s binary: make test-k0s K0S=PATH' >&2; exit 1; }
	@$(MAKE) --no-print-directory real-tools build
	$(REAL_TEST) -run '$(RUN)'

bench-real: real-tools build
	$(REAL_TEST) -run '^$$' -bench '$(BENCH)' -benchtime $(BENCHTIME)

record-real: real-tools
	$(REAL_CLUSTER) record internal/testing/realhost/testdata/recorded

real-lab: real-tools build
	@$(REAL_CLUSTER) shell

SEED ?= 1
ROUNDS ?= 20
chaos: namespaces build lab-tools
	UNSEAT_CHAOS_SEED=$(SEED) UNSEAT_CHAOS_ROUNDS=$(ROUNDS) go test -tags lab -count 1 -vet=off -v -parallel 4 -timeout 6h -run '^TestChaos' ./internal/testing/e2e

BENCH ?= .
BENCHTIME ?= 3x
bench: namespaces build tools $(TOOLS)/bin/temporal
	UNSEAT_TEST_RELEASE=$(abspath $(BASELINE)) \
	go test -tags lab,tools -run '^$$' -bench '$(BENCH)' -benchtime $(BENCHTIME) -timeout 2h ./internal/testing/e2e

record: namespaces build lab-tools
	go run -ldflags '-s -w' ./internal/testing/stored/record $(CURDIR)/internal/testing/stored/testdata/$(or $(NAME),$(error give the new folder's NAME))

test-unit:
	go test $(PACKAGES)

# The race detector needs a C compiler. The Temporal server would take it many minutes to compile.
LINKS_SERVER := /internal/temporal/embedded$$|/internal/testing/stored|/starter/unseat$$
test-race: export CGO_ENABLED := 1
test-race:
	go test -race -gcflags=all=-dwarf=false -count 1 -vet=off -run '$(RUN)' $$(go list $(PACKAGES) | grep -Ev '$(LINKS_SERVER)')

# A cache that checkouts share reports one's findings under another's paths.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache
lint: $(TOOLS)/bin/golangci-lint $(TOOLS)/bin/workflowcheck
	@files=$$(gofmt -l $$(go list -e -tags lab,tools,real -f '{{.Dir}}' ./...) | sort -u); \
		test -z "$$files" || { echo "Run gofmt -w on:" $$files >&2; exit 1; }
	go vet -tags lab,tools,real ./...
	$(TOOLS)/bin/golangci-lint run
	$(TOOLS)/bin/workflowcheck -test=false ./workflows/...

clean:
	rm -rf bin dist .tools

# Compiles one small package, so a machine without namespaces hears of it at once.
namespaces:
	@go run ./internal/testing/lab/cmd/check

tools: lab-tools $(addprefix $(TOOLS)/bin/,kube-controller-manager kube-scheduler kubectl)

lab-tools: $(TOOLS)/bin/kube-apiserver
	go build -ldflags '-s -w' -o $(TOOLS)/bin/ $(addprefix ./internal/testing/lab/cmd/,etcd lab lab-host lab-distro)

REAL_PROGRAMS := kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubeadm kubelet kubectl
real-tools:
	.ci/tools/real-hosts $(TOOLS)/debian
	@$(MAKE) --silent $(addprefix $(TOOLS)/bin/,$(REAL_PROGRAMS))
	go build -ldflags '-s -w' -o $(TOOLS)/bin/ ./internal/testing/lab/cmd/etcd ./internal/testing/realhost/cmd/realhost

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
