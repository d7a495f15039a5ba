# SPDX-License-Identifier: GPL-2.0
# --remote=k8s: and the DaemonSet, on a real Kubernetes in a guest. Its programs come from conda-forge.
# needs-bpf: the node has no compiler

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# make_image NAME PROGRAM: of a static program, which is its entry point.
make_image() {
	mkdir -p "$1.root/usr/bin"
	cp "$2" "$1.root/usr/bin/sonde"
	"$SOURCE/deploy/image" "$1.root" "localhost/$1:latest" >"$1.tar"
}

# Both pods, and their sandboxes, have one layer with one program, which calls hit() as often as its argument says for each SIGUSR1.
write_pods() {
	local pod

	for pod in web:700 neighbour:90; do
		cat <<-EOF
			---
			apiVersion: v1
			kind: Pod
			metadata: {name: ${pod%:*}, labels: {app: ${pod%:*}}}
			spec:
			  nodeName: node
			  hostNetwork: true
			  containers: [{name: app, image: localhost/app, imagePullPolicy: Never, args: ["${pod#*:}"]}]
		EOF
	done >pods.yaml
	# Without controllers, the DaemonSet's template has to be made a pod.
	{
		printf '%s\n' 'apiVersion: v1' 'kind: Pod'
		sed -n '/^  template:/,$p' "$SOURCE/deploy/daemonset.yaml" | sed '1d; s/^    //' |
			sed 's/^metadata:/&\n  name: always/; s/^spec:/&\n  nodeName: node\n  hostNetwork: true/'
	} >always.yaml
}

test_one_pod_is_timed_and_nothing_is_left() {
	need micromamba
	"$SOURCE/testsuite/long/cluster" fetch "$BUILD/kubernetes"
	make -s -C "$BUILD" image >/dev/null
	cp "$BUILD/sonde-image.tar" .
	compile gcc on-signal on_signal.c -static
	make_image app on-signal
	make_image pause on-signal
	write_pods
	cat >steps <<-'EOF'
		set -eu; source "$SOURCE/testsuite/lib.sh"
		export SONDE_REMOTE_PATIENCE=300 SONDE_CACHE=/run/cache
		kubectl create --validate=false -f pods.yaml -f "$SOURCE/deploy/rbac.yaml" >&2
		kubectl create rolebinding sonde --role=sonde --user=engineer >&2
		kubectl create clusterrolebinding sonde --clusterrole=sonde --user=engineer >&2
		kubectl wait --for=condition=Ready --timeout=600s pod/web pod/neighbour >&2
		export SONDE_KUBECTL='exec kubectl --as=engineer'
		sonde latency hit --remote=k8s:pods/default/app=web --format=json -c "bash $PWD/poke"
		kubectl get pods -o name >&2
		kubectl get pods -o name | xargs >left
		expect_file left 'pod/neighbour pod/web'

		kubectl create --validate=false -f always.yaml >&2
		until bash poke && curl -s --noproxy '*' 127.0.0.1:9470/metrics | grep -q '_count{.*pod="default/web"'; do
			! grep -sh error /var/log/containers/always_*.log >&2 || fail 'the pod that serves has failed'
			sleep 5
		done
	EOF
	# Each answers in its log.
	cat >poke <<-'EOF'
		lines() { cat /var/log/containers/{web,neighbour}_*.log | wc -l; }
		before=$(lines)
		pkill -USR1 -f '^/usr/bin/sonde [0-9]'
		until (($(lines) == before + 2)); do sleep 0.5; done
	EOF
	private_guest
	SONDE_GUEST_CPUS=1 SONDE_GUEST_QEMU='-m 3G' run in_guest "$SOURCE/testsuite/long/cluster" run "$BUILD/kubernetes" bash steps
	expect_status 0
	holds 'map([.function, .count]) == [["hit", 700]]'
}
