# SPDX-License-Identifier: GPL-2.0
# What the tests of remote machines have in common.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

readonly SSHD_TREE=$BUILD/openssh-server

# use_stand_in: each host is this machine, behind a command in place of ssh. $HOST has its name, and
# HOST.pid the id of its far end. A host named down cannot be reached, and one named mute never answers.
use_stand_in() {
	cat >stand-in <<-'EOF'
		#!/bin/bash
		export HOST=${*: -2:1}
		printf '%s\n' "${@:1:$#-1}" >"./$HOST.words"
		echo $$ >"./$HOST.pid"
		case $HOST in
		down) echo 'ssh: connect to host down port 22: No route to host' >&2 && exit 255 ;;
		mute) exec sleep 1000 ;;
		esac
		echo 'Welcome, says the login shell.'
		eval "exec ${!#}"
	EOF
	chmod +x stand-in
	mkdir far
	export SONDE_SSH='exec ./stand-in' TMPDIR=$PWD/far
}

# make_keys: leaves the files key and sshd_config, and the start of ssh_config.
make_keys() {
	local helper

	[[ -x $SSHD_TREE/usr/sbin/sshd ]] || skip 'there is no sshd in the build folder'
	ssh-keygen -q -t ed25519 -N '' -f key
	ssh-keygen -q -t ed25519 -N '' -f host_key
	echo "* $(<host_key.pub)" >known_hosts
	printf '%s\n' "HostKey \"$PWD/host_key\"" "AuthorizedKeysFile \"$PWD/key.pub\"" 'StrictModes no' \
		'PermitRootLogin yes' 'PasswordAuthentication no' 'PidFile none' 'LogLevel ERROR' >sshd_config
	for helper in Session Auth; do
		[[ ! -x $SSHD_TREE/usr/lib/openssh/sshd-${helper,} ]] ||
			echo "Sshd${helper}Path \"$SSHD_TREE/usr/lib/openssh/sshd-${helper,}\"" >>sshd_config
	done
	printf '%s\n' "IdentityFile \"$PWD/key\"" "UserKnownHostsFile \"$PWD/known_hosts\"" \
		'StrictHostKeyChecking yes' 'BatchMode yes' 'User root' 'KexAlgorithms curve25519-sha256' >ssh_config
	export SONDE_SSH="exec ssh -F '$PWD/ssh_config'"
}

# use_sshd KERNEL...: a host of each such name is a guest with a real sshd, where no compiler runs.
use_sshd() {
	local kernel

	make_keys
	cat >serve-ssh <<-EOF
		#!/bin/sh
		for program in /usr/bin/cc /usr/bin/gcc /usr/bin/clang /usr/bin/ld; do
			[ ! -e \$program ] || mount --bind /bin/false \$program
		done
		grep -q ^sshd: /etc/passwd || echo sshd:x:990:65534::/run/sshd:/bin/false >>/etc/passwd
		mkdir -p /run/sshd
		exec "$SSHD_TREE/usr/sbin/sshd" -i -e -f "$PWD/sshd_config"
	EOF
	for kernel; do
		printf 'Host %s\n  ProxyCommand sonde-guest run %s unshare --mount sh "%s"\n' "$kernel" "$kernel" \
			"$PWD/serve-ssh" >>ssh_config
	done
	# An emulator can be that slow to boot.
	export SONDE_REMOTE_PATIENCE=200
}
