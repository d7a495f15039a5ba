# SPDX-License-Identifier: GPL-2.0
# Sonde, configure and bootstrap name the packages of the system that os-release describes.

setup() {
	export SONDE_OS_RELEASE=$PWD/os-release
	private_cache
}

# expect_remedies OS-RELEASE KERNEL-RELEASE INSTALLER HEADERS QEMU
expect_remedies() {
	printf '%b\n' "$1" >os-release
	mkdir -p kernel/include/generated
	echo "#define UTS_RELEASE \"$2\"" >kernel/include/generated/utsrelease.h
	echo CONFIG_MODULES=y >kernel/.config
	run sonde -r ./kernel -p4 --runtime=kernel -e 'probe begin {}'
	expect_match stderr "^  help: install them: $3 $4\$"
	run env PATH="$BUILD" sonde --vm=./kernel -e 'probe begin {}'
	expect_match stderr "^  help: install it: $3 $5\$"
	expect_equal "$("$SOURCE/machine/linux/packages.sh" command qemu-system-x86)" "$3 $5"
}

test_remedies_suit_the_system() {
	expect_remedies 'ID=debian' 6.1.0-9-amd64 'apt install' linux-headers-6.1.0-9-amd64 \
		qemu-system-x86
	expect_remedies 'ID=linuxmint\nID_LIKE="ubuntu debian"' 6.8.0-50-generic 'apt install' \
		linux-headers-6.8.0-50-generic qemu-system-x86
	expect_remedies 'VERSION_ID=41\nID=fedora' 6.12.4-200.fc41.x86_64 'dnf install' \
		kernel-devel-6.12.4-200.fc41.x86_64 qemu-system-x86-core
	expect_remedies 'ID="rocky"\nID_LIKE="rhel centos fedora"' 6.12.0-55.el10.x86_64+rt \
		'dnf install' kernel-rt-devel-6.12.0-55.el10.x86_64 qemu-system-x86-core
	expect_remedies 'ID=arch' 6.12.4-arch1-1 'pacman -S' linux-headers qemu-system-x86
	expect_remedies "ID=cachyos\nID_LIKE='arch'" 6.12.4-1-lts 'pacman -S' linux-lts-headers \
		qemu-system-x86
	expect_remedies 'ID="opensuse-leap"\nID_LIKE="suse opensuse"' 6.4.0-150600.23.7-default \
		'zypper install' kernel-default-devel qemu-x86
}

test_unknown_system_gets_no_installer() {
	echo ID=gentoo >os-release
	run env PATH="$BUILD" sonde --vm -e 'probe begin {}'
	expect_match stderr '^  help: install it: Debian has it in the package qemu-system-x86$'
	rm os-release
	run env PATH="$BUILD" sonde --vm -e 'probe begin {}'
	expect_match stderr 'Debian has it in'
}

test_configure_names_all_that_is_missing() {
	echo ID=fedora >os-release
	PKG_CONFIG_LIBDIR=$PWD run "$SOURCE/configure" --quiet ac_cv_header_Zydis_Zydis_h=no
	expect_status 1
	expect_match stderr '^  help: dnf install elfutils-devel .* xz-devel zlib-devel zydis-devel$'
}

# Every program that could change the machine is a stand-in.
test_bootstrap_installs_only_what_is_missing() {
	mkdir -p bin machine/linux
	cp "$SOURCE/bootstrap" .
	cp "$SOURCE"/machine/linux/packages.{sh,def} machine/linux
	echo ID=opensuse-tumbleweed$'\n''ID_LIKE="opensuse suse"' >os-release
	printf '#!/bin/sh\n[ "$3" != qemu-x86 ] && [ "$3" != libdw-devel ]\n' >bin/rpm
	printf '#!/bin/sh\necho "$*" >asked\n' >bin/zypper
	printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
	printf '#!/bin/sh\nexit 3\n' >bin/autoreconf
	chmod +x bin/*
	PATH=$PWD/bin:$PATH run bash bootstrap build
	expect_status 3
	expect_file asked 'install -y libdw-devel qemu-x86'
}
