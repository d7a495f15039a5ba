# SPDX-License-Identifier: GPL-2.0
# needs-module: BPF is not signed
# timeout: 600
# Signed modules, in guests of their own that enforce signatures.

# The ovmf package has firmware that trusts this key, which is public and meant for tests.
OWNER_KEY=/usr/share/ovmf/PkKek-1-snakeoil.key
OWNER_CERTIFICATE=/usr/share/ovmf/PkKek-1-snakeoil.pem
export KBUILD_SIGN_PIN=snakeoil

PROBE='probe kernel.function("vfs_write") { if (pid() == target()) { println("hit") exit() } }'
WRITER='dd if=/dev/zero of=/dev/null count=1 status=none'

setup() {
	need openssl
	kernel_has MODULE_SIG || skip "this kernel knows no module signatures"
	openssl req -new -x509 -newkey rsa:2048 -nodes -subj /CN=Stranger/ \
		-keyout stranger.key -outform DER -out stranger.der 2>/dev/null
}

is_served() {
	compgen -G 'guests/*' >/dev/null
}

serve_own_guest() {
	export SONDE_GUESTS=$PWD/guests
	sonde-guest serve "$KERNEL" &
	guest=$!
	trap '[[ $? == 0 ]] || explain_failure .; kill $guest' EXIT
	eventually is_served
}

serve_with_secure_boot() {
	local firmware=/usr/share/OVMF/OVMF_CODE_4M.snakeoil.fd

	need sbsign
	[[ -e $firmware ]] || skip "ovmf is not installed"
	kernel_has LOCK_DOWN_IN_EFI_SECURE_BOOT || skip "this kernel ignores Secure Boot"
	cp "${firmware/CODE/VARS}" variables.fd
	openssl pkey -in $OWNER_KEY -passin env:KBUILD_SIGN_PIN -out plain.key
	sbsign --key plain.key --cert $OWNER_CERTIFICATE --output vmlinuz "$(kernel_file image)" 2>/dev/null
	# This firmware describes interrupts only by ACPI.
	mkdir bin
	cat >bin/qemu-system-x86_64 <<-EOF
		#!/bin/bash
		exec $(command -v qemu-system-x86_64) "\${@/ pci=noacpi/}" -machine q35,smm=on \\
			-kernel $PWD/vmlinuz -drive if=pflash,format=raw,readonly=on,file=$firmware \\
			-drive if=pflash,format=raw,file=$PWD/variables.fd
	EOF
	chmod +x bin/*
	# A real-time kernel asks the firmware for its keys only when it is told to.
	SONDE_GUEST_APPEND="${SONDE_GUEST_APPEND-} efi=runtime" PATH=$PWD/bin:$PATH serve_own_guest
	in_guest mount -t securityfs none /sys/kernel/security
	in_guest grep -qF '[integrity]' /sys/kernel/security/lockdown
}

only_the_enrolled_key_is_taken() {
	run sonde --vm="$KERNEL" -c "$WRITER" -e "$PROBE"
	expect_status 1
	expect_match stderr 'error: this kernel is locked down, as under Secure Boot, and takes only signed'
	expect_match stderr 'help: add --sign-module'

	run sonde --vm="$KERNEL" --sign-module=stranger.key -c "$WRITER" -e "$PROBE"
	expect_status 1
	expect_match stderr "error: the kernel does not accept the module's signature"

	run sonde --vm="$KERNEL" --sign-module=$OWNER_KEY -c "$WRITER" -e "$PROBE"
	expect_status 0
	expect_stdout hit
}

one_script_runs_twice_at_once() {
	local script='probe begin { println("up") }' first

	sonde --vm="$KERNEL" --sign-module=$OWNER_KEY -e "$script" >first &
	first=$!
	eventually test -s first
	run sonde --vm="$KERNEL" --sign-module=$OWNER_KEY -T 0.1 -e "$script"
	expect_status 0
	expect_stdout up
	kill $first
	wait $first
}

saved_modules_run() {
	sonde -r "$KERNEL" -p4 -m saved --sign-module=$OWNER_KEY -e "$PROBE" >/dev/null
	run sonde --vm="$KERNEL" -c "$WRITER" saved.ko
	expect_stdout hit

	LC_ALL=C sed 's/A Sonde script/A faked script/' saved.ko >changed.ko
	run sonde --vm="$KERNEL" changed.ko
	expect_status 1
	expect_match stderr "error: the kernel does not accept the module's signature"
}

# The stranger's key comes first in the search. The signature that changed.ko has is replaced.
the_enrolled_key_is_found() {
	# Without a compiler, it spends no time on the other runtime.
	run in_guest env PATH=/nowhere "$(command -v sonde)" doctor
	expect_match stdout '^no  key +no key for signing modules was found'
	expect_match stdout 'sudo mokutil --import /var/lib/sonde/mok.der$'
	expect_match stdout '^ok  modules +this user may load signed ones'

	in_guest install -D stranger.key /var/lib/dkms/mok.key
	in_guest install -D stranger.der /var/lib/dkms/mok.pub
	run in_guest sonde --sign-module changed.ko
	expect_status 1
	expect_match stderr 'the key /var/lib/dkms/mok.key is not enrolled'
	expect_match stderr 'help: run `mokutil --import /var/lib/dkms/mok.pub`'

	in_guest install -D plain.key /var/lib/shim-signed/mok/MOK.priv
	in_guest openssl x509 -in $OWNER_CERTIFICATE -outform DER -out /var/lib/shim-signed/mok/MOK.der
	run in_guest sonde --sign-module -c "$WRITER" changed.ko
	expect_status 0
	expect_stdout hit
}

the_strictest_lockdown_allows_probes() {
	in_guest sh -c 'echo confidentiality >/sys/kernel/security/lockdown'
	run sonde --vm="$KERNEL" -c "$WRITER" saved.ko
	expect_stdout hit
}

# These share one boot, which the firmware makes slow.
test_secure_boot() {
	serve_with_secure_boot
	only_the_enrolled_key_is_taken
	one_script_runs_twice_at_once
	saved_modules_run
	the_enrolled_key_is_found
	the_strictest_lockdown_allows_probes
}

# Without securityfs, only the refusal of the module shows the lockdown.
test_auto_goes_on_when_the_module_is_refused() {
	kernel_has SECURITY_LOCKDOWN_LSM || skip "this kernel cannot be locked down"
	SONDE_GUEST_APPEND=lockdown=integrity serve_own_guest
	run in_guest sonde - <<<'probe oneshot { println("ran") }'
	expect_status 0
	expect_stdout ran
	expect_match stderr 'warning: .*(locked down|only signed).*; going on with the user runtime$'

	run in_guest sonde --sign-module -e 'probe syscall.read {}'
	expect_status 1
	expect_match stderr 'needs the kernel or bpf runtime, but no key for signing modules was found'
}

sign() {
	run sonde -r "$KERNEL" -p4 "--sign-module=$1" -e 'probe oneshot { println("hello") }'
}

test_keys_can_be_named_in_each_way() {
	local name

	need modinfo
	mkdir folder
	cp stranger.key folder/signing_key.priv
	cp stranger.der folder/signing_key.x509
	cp stranger.key alone
	openssl x509 -inform DER -in stranger.der | cat stranger.key - >both.pem
	for name in stranger.key alone,stranger.der both.pem folder; do
		sign $name
		expect_status 0
		expect_equal "$(modinfo -F signer "./$(cat stdout)")" Stranger
		rm "$(cat stdout)"
	done
}

test_the_cache_gets_no_signature() {
	sign stranger.key
	run sonde -r "$KERNEL" -p4 -e 'probe oneshot { println("hello") }'
	expect_status 0
	! grep -rlE 'Module signature appended|PRIVATE KEY' "$(dirname "$(cat stdout)")" ||
		fail "the cache holds a signature or a key"
}

test_bad_keys_are_explained() {
	sign absent.key
	expect_status 1
	expect_stderr 'sonde: error: cannot read the private key absent.key: No such file or directory'
	cp stranger.key alone
	sign alone
	expect_match stderr 'error: there is no readable certificate in or beside alone$'
	openssl genpkey -algorithm RSA -out other.key 2>/dev/null
	sign other.key,stranger.der
	expect_status 1
	expect_match stderr 'error: cannot sign with the key other.key and the certificate stranger.der: .*(mismatch|match)'
	sign stranger.der,stranger.der
	expect_status 1
	expect_match stderr 'help: the key must be in PEM'
	! compgen -G '*.ko' || fail "a module was left"
}
