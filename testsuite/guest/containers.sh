# SPDX-License-Identifier: GPL-2.0
# --cgroup, --container and the tapset of cgroups, on the layouts of the container engines. The
# console stays outside the guest, which has no time to compile.
# shellcheck disable=SC2119 # expect_output reads here-documents

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

readonly A=a0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcde
readonly B=b${A#a} POD=11111111-2222-3333-4444-555555555555

# /run/two has the hierarchy of version 2, and /run/one is of version 1. `/run/inside FOLDER COMMAND...`
# runs a command in a cgroup.
setup() {
	use_fixtures threads
	in_guest sh -euc '
		cp threads /run
		cd /run
		[ ! -e inside ] || exec find one two -mindepth 1 -depth -type d -exec rmdir {} +
		mkdir one two && mount -t cgroup2 none two && mount -t cgroup -o none,name=test none one
		echo "#!/bin/sh
		mkdir -p /run/\$1 && echo \$\$ >/run/\$1/cgroup.procs && shift && exec \"\$@\"" >inside
		chmod +x inside'
	echo 'exec sonde-guest run "$KERNEL" sh -c "cd /run; ${!#}"' >guest-ssh
	export SONDE_SSH='exec bash guest-ssh' SONDE_REMOTE_PATIENCE=200
}

there() {
	run sonde "$@" --remote=guest -r "$KERNEL"
	expect_status 0
}

test_each_layout_gives_its_path_and_container() {
	local paths=("two/docker/$A" "two/system.slice/docker-$B.scope" "two/machine.slice/libpod-$A.scope/container"
		"two/machine.slice/libpod-conmon-$A.scope" "two/kubepods/besteffort/pod$POD/$B"
		"two/kubepods.slice/kubepods-pod${POD//-/_}.slice/cri-containerd-$A.scope" "one/docker/$B"
		"two/user.slice/$(tr a-f u-z <<<"$A")")
	local ids=("$A" "$B" "$A" '' "$B" "$A" "$B" '') i

	there -c "for path in ${paths[*]}; do ./inside \$path ./threads 1 1; stat -c %i \$path >&2; done" -e '
		probe syscall.getppid { if (execname() == "threads") printdln(" ", cgroup_id(), cgroup_path(), container_id()) }'
	for i in "${!paths[@]}"; do
		echo "$(sed -n "$((i + 1))p" stderr) /${paths[i]#*/} ${ids[i]}"
	done | expect_stdout
}

test_a_scope_has_later_processes_and_no_neighbours() {
	local script='global calls, hits
		probe syscall.getppid { calls += execname() == "threads" }
		probe process("/run/threads").function("hit") { hits++ }
		probe end { println(calls, " ", hits) }'
	local version scope

	for version in two one; do
		in_guest mkdir -p "/run/$version/pod$POD/crio-$A.scope/below" "/run/$version/pod$POD/crio-$B.scope"
		for scope in "--container=${A:0:12} 110" "--container=$POD 1110" "--cgroup=/pod$POD/crio-$B.scope 1000"; do
			there "${scope% *}" -e "$script" -c "./threads 1 1
				/run/inside $version/pod$POD/crio-$A.scope /run/threads 1 10
				/run/inside $version/pod$POD/crio-$A.scope/below /run/threads 2 50
				rmdir $version/pod$POD/crio-$B.scope # as when a service restarts
				/run/inside $version/pod$POD/crio-$B.scope /run/threads 1 1000"
			expect_stdout "${scope#* } ${scope#* }"
		done
		in_guest find "/run/$version" -mindepth 1 -depth -type d -exec rmdir {} +
	done
	run sonde --remote=guest -r "$KERNEL" --container=abcdef -e "$script"
	expect_status 1
	expect_match stderr 'error: no running container or pod has the id abcdef$'
}

test_a_program_is_found_inside_its_container() {
	compile gcc app threads.c -static -pthread -D_GNU_SOURCE
	in_guest sh -c 'mkdir -p /run/root/opt /run/root/bin && cp app /run/root/opt && ln -s /opt/app /run/root/bin/app'
	in_guest /run/inside "two/docker-$A.scope" unshare --mount sh -c '
		mount --bind /run/root /run/root && cd /run/root && pivot_root . opt/.. && exec /bin/app 2 300 /gate' >ready &
	eventually test -s ready
	there latency hit 'process("/bin/app").function("work")' "--container=$A" --format=json \
		-c "touch root/gate; while grep -q . two/docker-$A.scope/cgroup.procs; do sleep 0.1; done"
	holds 'row("hit").count == 600'
	wait
	in_guest rm -r /run/root
}

test_results_are_split_by_container() {
	local work="./threads 1 1; ./inside two/docker-$A.scope ./threads 1 20; ./inside two/docker-$B.scope ./threads 1 300"

	in_guest sh -c "mkdir -p /var/log/containers; touch /var/log/containers/web-1_shop_app-$B.log"
	there latency 'process("/run/threads").function("hit")' --by=container --format=json -c "$work"
	holds "map([.container, .pod, .count]) == [[\"\", null, 1], [\"$A\", null, 20], [\"$B\", \"shop/web-1\", 300]]"
	there profile --by=container -c "./inside two/docker-$B.scope ./threads 1 200000"
	expect_match stdout "%  ${B:0:12} shop/web-1$"
	there profile --off-cpu --by=container -c "./inside two/docker-$B.scope sleep 0.2"
	expect_match stdout "s .*  ${B:0:12} shop/web-1$"
}

# one_image_counts_once OPTION
one_image_counts_once() {
	local name

	compile gcc app threads.c -static -pthread -D_GNU_SOURCE
	in_guest sh -c 'modprobe overlay && mkdir -p /run/image/opt && cp app /run/image/opt'
	for name in "$A" "$B"; do
		in_guest /run/inside "two/image/docker-$name.scope" unshare --mount sh -c "
			mkdir -p /run/layers && mount -t tmpfs none /run/layers && cd /run/layers && mkdir upper work root &&
			mount -t overlay -o lowerdir=/run/image,upperdir=upper,workdir=work none root &&
			cd root && pivot_root . opt/.. && exec /opt/app 1 300 /gate" >"ready-$name" &
		eventually test -s "ready-$name"
	done
	in_guest cat /run/two/image/docker-{"$A","$B"}.scope/cgroup.procs >pids
	start sonde latency hit --remote=guest -r "$KERNEL" "$1" --format=json -v "--pid=$(paste -sd, pids)"
	eventually grep -q 'probes are armed' stderr
	while read -r name; do in_guest touch "/proc/$name/root/gate" </dev/null; done <pids
	wait
	holds 'map(.count) | add == 600'
	in_guest rm -r /run/image /run/layers
}

test_containers_of_one_image_count_once() {
	one_image_counts_once --runtime=user
	rm ready-*
	one_image_counts_once "--runtime=$(on_bpf && echo bpf || echo kernel)"
}
