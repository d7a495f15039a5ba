# SPDX-License-Identifier: GPL-2.0
# Finding kernels for guests, with a stand-in for apt that serves a tiny made-up one.

# publish RELEASE: makes it the kernel that the metapackage depends on.
publish() {
	local tree=tree-$1

	mkdir -p "$tree"/{DEBIAN,boot,"lib/modules/$1","usr/src/$1",usr/src/common}
	chmod 755 "$tree/DEBIAN"
	printf '%s\n' 'Package: linux' 'Version: 1' 'Architecture: all' 'Maintainer: nobody' \
		'Description: none' >"$tree/DEBIAN/control"
	touch "$tree/boot/vmlinuz-$1"
	ln -s "/usr/src/$1" "$tree/lib/modules/$1/build"
	echo 'include /usr/src/common/Makefile' >"$tree/usr/src/$1/Makefile"
	echo 'all: ; @echo common' >"$tree/usr/src/common/Makefile"
	dpkg-deb --build "$tree" "linux-image-$1.deb" >/dev/null
	printf 'Package: linux-image-amd64\nDepends: linux-image-%s (= 1)\n' "$1" >linux-image-amd64
	printf 'Package: linux-image-%s\nVersion: 1\n' "$1" >"linux-image-$1"
	printf 'Package: linux-headers-%s\nDepends: gcc\n' "$1" >"linux-headers-$1"
	touch -d "@$((++updates))" lists
}

setup() {
	need dpkg-deb
	private_cache
	mkdir bin lists
	printf '#!/bin/sh\necho "$3" >>"$ARCHIVE/asked"; cat "$ARCHIVE/$3"\n' >bin/apt-cache
	printf '#!/bin/sh\ncp "$ARCHIVE/$3.deb" .\n' >bin/apt-get
	chmod +x bin/*
	export ARCHIVE=$PWD PATH=$PWD/bin:$PATH SONDE_APT_LISTS=$PWD/lists
	updates=0
	publish 5.0.0-1-amd64
}

test_kernel_is_downloaded_once() {
	run sonde-guest find 5.0
	expect_stdout 5.0.0-1-amd64
	expect_match stderr 'downloading'
	rm asked ./*.deb
	run sonde-guest find 5.0 build
	expect_stderr
	test ! -e asked
	expect_equal "$(make -s -C "$(<stdout)")" common
	run sonde-guest find 5.0.0-1-amd64
	expect_stdout 5.0.0-1-amd64
	expect_stderr
}

test_new_kernel_is_followed() {
	run sonde-guest find 5.0
	publish 5.0.0-2-amd64
	run sonde-guest find 5.0
	expect_stdout 5.0.0-2-amd64
}

test_old_kernel_is_kept_when_a_download_fails() {
	run sonde-guest find 5.0
	publish 5.0.0-2-amd64
	rm ./*.deb
	run sonde-guest find 5.0
	expect_stdout 5.0.0-1-amd64
	expect_match stderr '^sonde: warning: keeping Linux 5.0.0-1-amd64'
	run sonde-guest find 5.0
	expect_stdout 5.0.0-1-amd64
	expect_stderr
}

test_failed_download_leaves_nothing() {
	rm ./*.deb
	run sonde-guest find 5.0
	expect_status 125
	expect_match stderr '^sonde: error: cannot download Linux 5.0.0-1-amd64'
	expect_equal "$(find cache -name 'kernel-*')" ''
}

test_unknown_kernels_are_refused() {
	local name

	for name in 4.4 '' '--help' 'a b' "$(printf '%05000d' 0)"; do
		run sonde-guest find "$name"
		expect_status 125
		expect_match stderr '^sonde: error: kernel '
	done
	run sonde-guest find ./bin
	expect_match stderr '^sonde: error: ./bin is not a kernel build folder$'
}

test_missing_qemu_is_named() {
	run sonde-guest find 5.0
	private_guest
	run env PATH="$BUILD" sonde-guest run 5.0 true
	expect_status 125
	expect_stderr 'sonde: error: a guest needs qemu-system-x86_64, which is not installed' \
		'  help: install it: apt install qemu-system-x86'
}
