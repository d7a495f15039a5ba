# SPDX-License-Identifier: GPL-2.0
# Finding kernels for guests. The real apt reads a mirror of made-up ones in the test's folder.

# package NAME DEPENDS: puts it in $suite, with the files in tree/.
package() {
	mkdir -p tree/DEBIAN mirror/pool "mirror/dists/$suite/main/binary-amd64"
	chmod 755 tree/DEBIAN
	printf '%s\n' "Package: $1" "Version: $version" 'Architecture: amd64' 'Maintainer: nobody' \
		'Description: none' ${2:+"Depends: $2"} >tree/DEBIAN/control
	dpkg-deb --build -Znone tree "mirror/pool/$1.deb" >/dev/null
	{
		cat tree/DEBIAN/control
		echo "Filename: pool/$1.deb"
		describe "mirror/pool/$1.deb" 'SHA256: %s\nSize: %s\n\n'
	} >>"mirror/dists/$suite/main/binary-amd64/Packages"
	rm -r tree
}

# describe FILE FORMAT: prints its digest and its size.
describe() {
	# shellcheck disable=SC2059
	printf "$2" "$(sha256sum <"$1" | cut -d ' ' -f 1)" "$(stat -c %s "$1")"
}

# headers RELEASE MODULES LINK DEPENDS
headers() {
	mkdir -p tree/usr/src/common
	echo 'all: ; @echo common' >tree/usr/src/common/Makefile
	package "linux-headers-$1-common"
	mkdir -p "tree/usr/src/$1" "tree/$2/$1"
	ln -s "$3/$1" "tree/$2/$1/build"
	echo 'include /usr/src/common/Makefile' >"tree/usr/src/$1/Makefile"
	package "linux-headers-$1" "gcc, linux-headers-$1-common (= $version)${4-}"
}

# kernel RELEASE [MORE-DEPENDS]: as Debian 12 packs them.
kernel() {
	mkdir -p tree/boot
	touch "tree/boot/vmlinuz-$1"
	package "linux-image-$1"
	headers "$1" lib/modules /usr/src "${2-}"
}

# split_kernel RELEASE: as Debian 13's backports pack them.
split_kernel() {
	mkdir -p "tree/usr/lib/modules/$1"
	touch "tree/usr/lib/modules/$1/vmlinuz"
	package "linux-binary-$1"
	package "linux-image-$1" "dracut | initramfs-tools, linux-binary-$1 (= $version)"
	headers "$1" usr/lib/modules ../../../src
}

# Makes the suite's Release file, and has the machine's apt read those that it lists.
release() {
	local folder=mirror/dists/$suite

	printf '%s\n' 'Label: Debian' "Codename: $suite" "Date: $(date -Ru)" 'Components: main' \
		'Architectures: amd64' SHA256: >"$folder/Release"
	describe "$folder/main/binary-amd64/Packages" ' %s %s main/binary-amd64/Packages\n' \
		>>"$folder/Release"
	rm -rf lists/*
	apt-get update -qq 2>/dev/null
	touch -d "@$version" lists
}

# publish RELEASE: makes it the kernel that the metapackage depends on.
publish() {
	((++version))
	kernel "$1"
	package linux-image-amd64 "linux-image-$1 (= $version)"
	release
}

setup() {
	need apt-get dpkg-deb
	private_cache
	mkdir -p lists etc/apt.conf.d etc/preferences.d etc/sources.list.d
	echo "deb copy:$PWD/mirror home main" >etc/sources.list
	cat >apt.conf <<-EOF
		Dir::Etc "$PWD/etc";
		Dir::Cache "$PWD";
		Dir::State::lists "$PWD/lists";
		Dir::State::status "/dev/null";
		Acquire::AllowInsecureRepositories "true";
		APT::Get::AllowUnauthenticated "true";
		APT::Sandbox::User "$(id -un)";
	EOF
	printf '%s\n' 'PRETTY_NAME="Debian 99"' ID=debian VERSION_CODENAME=home >os-release
	export APT_CONFIG=$PWD/apt.conf SONDE_APT_LISTS=$PWD/lists SONDE_OS_RELEASE=$PWD/os-release
	suite=home version=0
	publish 5.0.0-1-amd64
}

# expect_kernel NAME RELEASE
expect_kernel() {
	run sonde-guest find "$1"
	expect_stdout "$2"
}

test_kernel_is_downloaded_once() {
	expect_kernel 5.0 5.0.0-1-amd64
	expect_match stderr 'downloading'
	rm -r mirror
	run env PATH="$BUILD" sonde-guest find 5.0 build
	expect_stderr
	expect_equal "$(make -s -C "$(<stdout)")" common
	expect_kernel default 5.0.0-1-amd64
	expect_stderr
}

test_new_kernel_is_followed() {
	expect_kernel 5.0 5.0.0-1-amd64
	publish 5.0.0-2-amd64
	expect_kernel 5.0 5.0.0-2-amd64
	expect_kernel 5.0.0-1-amd64 5.0.0-1-amd64
}

test_version_means_one_series_and_one_flavor() {
	local release

	for release in 5.1.{9,10}+deb99-{,rt-,cloud-}amd64 5.{12,18}.1+deb99-amd64; do
		kernel "$release"
	done
	package linux-image-5.1.11+deb99-amd64 # it has no headers
	publish 5.12.2+deb99-amd64
	expect_kernel 5.1 5.1.10+deb99-amd64
	expect_kernel 5.1-rt 5.1.10+deb99-rt-amd64
	expect_kernel 5.1.9 5.1.9+deb99-amd64
	expect_kernel default 5.12.2+deb99-amd64
}

test_backports_are_asked_in_private() {
	local before

	suite=home-backports
	split_kernel 5.3.8+deb99-amd64
	release
	echo "APT::Update::Post-Invoke { \"touch $PWD/hooked\"; };" >etc/apt.conf.d/hook
	before=$(ls -lR --full-time lists etc)
	expect_kernel 5.3 5.3.8+deb99-amd64
	test -e "$(sonde-guest find 5.3 image)"
	expect_equal "$(make -s -C "$(sonde-guest find 5.3 build)")" common
	expect_kernel default 5.0.0-1-amd64

	run sonde-guest find 4.4
	expect_status 125
	expect_stderr \
		"sonde: error: kernel '4.4' is not installed, and Debian 99 has no such kernel, even in backports" \
		'  help: name a kernel build folder, or one of 5.0, 5.3'
	run sonde-guest find 5.10
	expect_match stderr 'one of 5.0, 5.3; or use a system that is as new'
	echo VERSION_ID=12 >>os-release
	run sonde-guest find 5.10
	expect_match stderr 'or use Debian 13: .*bootstrap debian13'
	expect_equal "$(ls -lR --full-time lists etc)" "$before"
	test ! -e hooked
}

test_backports_out_of_reach_are_no_proof() {
	run sonde-guest find 5.3
	expect_status 125
	expect_match stderr "^sonde: error: kernel '5.3' is not in apt's lists, and backports cannot be"
}

test_kernel_of_a_newer_debian_is_refused() {
	package linux-kbuild-5.3 'libc6 (>= 2.999), pahole'
	kernel 5.3.8+deb100-amd64 ', linux-kbuild-5.3'
	release
	run sonde-guest find 5.3
	expect_status 125
	expect_match stderr '^sonde: error: linux-kbuild-5.3, .* needs glibc 2.999, and this is 2\.'
}

test_ubuntu_has_other_names() {
	rm -r mirror
	echo ID=ubuntu >os-release
	kernel 5.8.0-50-generic
	kernel 5.9.0-7-generic
	package linux-image-generic 'linux-image-5.8.0-50-generic, linux-firmware'
	release
	expect_kernel default 5.8.0-50-generic
	expect_kernel 5.9 5.9.0-7-generic
}

test_old_kernel_is_kept_when_a_download_fails() {
	expect_kernel 5.0 5.0.0-1-amd64
	publish 5.0.0-2-amd64
	rm mirror/pool/*
	expect_kernel 5.0 5.0.0-1-amd64
	expect_match stderr '^sonde: warning: keeping Linux 5.0.0-1-amd64'
	expect_kernel 5.0 5.0.0-1-amd64
	expect_stderr
}

test_failed_download_leaves_nothing() {
	rm mirror/pool/*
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
	run sonde-guest find ./etc
	expect_match stderr '^sonde: error: ./etc is not a kernel build folder$'
}

test_missing_qemu_is_named() {
	run sonde-guest find 5.0
	private_guest
	run env PATH="$BUILD" sonde-guest run 5.0 true
	expect_status 125
	expect_stderr 'sonde: error: a guest needs qemu-system-x86_64, which is not installed' \
		'  help: install it: apt install qemu-system-x86'
}
