# SPDX-License-Identifier: GPL-2.0
# The unit sonde@, under a real systemd that is the first process of a namespace in a guest.
# timeout: 900

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly SCRIPT='probe kernel.trace("sched_process_exec") { if (execname() == "witness") println("seen") }
		 probe end { println("end") }'

# The machine has the distribution's targets, and no service but these.
write_units() {
	mkdir units
	cp -P /lib/systemd/system/*.target units
	sed "s|@bindir@|$BUILD|" "$SOURCE/deploy/sonde@.service.in" >units/sonde@.service
	cp /bin/true witness
	cat >units/witness.service <<-EOF
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=$PWD/witness
		[Install]
		WantedBy=multi-user.target
	EOF
}

test_scripts_run_from_boot() {
	need systemctl unshare nsenter
	write_units
	save saved "$SCRIPT"
	echo "$SCRIPT" >memory.stp
	echo "ARGUMENTS=-o /run/files.log /etc/sonde/saved.$SAVED" >files.conf
	echo 'probe begin { nonesuch() }' >broken.stp
	cat >boot <<-'EOF'
		set -eu
		for folder in /run /etc/systemd /usr/lib/systemd/system-generators /usr/lib/systemd/system; do
			mount -t tmpfs none "$folder"
		done
		umount /sys/fs/cgroup
		mount -t cgroup2 none /sys/fs/cgroup
		mkdir -p /etc/sonde /etc/systemd/system
		cp -P units/* /usr/lib/systemd/system
		cp saved.* memory.stp broken.stp files.conf /etc/sonde
		# An emulated CPU would take minutes to compile the module's runtime.
		printf '%s\n' '[Manager]' DefaultEnvironment=SONDE_RUNTIMES=bpf >/etc/systemd/system.conf
		systemctl --root=/ -q enable sonde@{memory,files,broken} witness
		exec env -i container=test /lib/systemd/systemd --unit=multi-user.target --log-target=kmsg
	EOF
	private_guest
	guest_shell <<-'EOF'
		unshare --pid --fork --kill-child --mount-proc --cgroup bash boot >&2 &
		eventually pgrep -P $! >first
		inside() { nsenter -t "$(cat first)" -p -m -C -r -w "$@"; }
		has_booted() {
			if is_gone "$(cat first)" || ((SECONDS > 600)); then
				dmesg | grep -a systemd >&2
				fail 'systemd has not reached its target'
			fi
			inside systemctl -q is-active multi-user.target 2>/dev/null || ! sleep 1
		}
		eventually has_booted

		inside systemctl is-active sonde@{memory,files,broken}
		inside sonde --list-recorders | awk 'NR > 1 { print $1, $3 }'
		expect_equal "$(inside systemctl show -P MainPID sonde@memory)" \
			"$(inside sonde --list-recorders | awk '$1 == "memory" { print $2 }')"
		inside sonde --attach=memory -F

		inside systemctl stop sonde@{memory,files}
		inside cat /run/files.log
		inside systemctl show -P Result sonde@{memory,files} | grep .
		inside sonde --list-recorders
		! pgrep -a '^sonde(-agent)?$' || fail 'processes are left'
		test ! -e /sys/module/saved
		kill -KILL "$(cat first)"
	EOF
	expect_status 0
	expect_stdout active active failed 'files running' 'memory running' seen seen end success success
}
