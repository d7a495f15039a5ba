# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sets Debian's SystemTap 4.8 up to build modules for the 6.1 guest, as an oracle and as a peer in
# benchmarks. Sourced by scripts that have set $top to the source tree.

: "${SONDE_BUILD:=${top:?}/build}"
# kbuild works here, so the path must be free of spaces.
: "${SYSTEMTAP_WORK:=$SONDE_BUILD/systemtap}"

die() {
	echo "${0##*/}: $*" >&2
	exit 125
}

# Gives SystemTap a kernel build folder of its own, to which debuginfo can be added.
link_headers() {
	local headers=$1 tree=$SYSTEMTAP_WORK/build sources

	sources=$(realpath "${headers%-*}-common")
	[[ $(readlink "$tree/source") == "$sources" ]] && return
	rm -rf "$tree"
	mkdir "$tree"
	find "$headers" -mindepth 1 -maxdepth 1 ! -name Makefile -exec ln -s -t "$tree" {} +
	echo "include $sources/Makefile" >"$tree/Makefile"
	ln -s "$sources" "$tree/source"
}

# Later releases of 6.1 renamed a function that SystemTap's runtime calls.
adapt_runtime() {
	local copy=$SYSTEMTAP_WORK/runtime

	[[ -d $copy ]] && return
	rm -rf "$copy.new"
	cp -rL /usr/share/systemtap/runtime "$copy.new"
	sed -i -e '12s/\btask_work_cancel\b/&_func/g' -e '38s/\btask_work_cancel\b/&_func/g' \
		"$copy.new/stp_task_work.c"
	mv "$copy.new" "$copy"
}

# Sets the array $stap to the command that builds for the guest.
systemtap_setup() {
	local headers

	command -v stap >/dev/null || die "SystemTap is not installed: apt install systemtap"
	headers=$("$SONDE_BUILD/sonde-guest" find 6.1 build) || die "there is no 6.1 kernel"
	mkdir -p "$SYSTEMTAP_WORK"
	{
		flock 9
		link_headers "$headers"
		adapt_runtime
	} 9>"$SYSTEMTAP_WORK/lock"
	# shellcheck disable=SC2034 # for the caller
	stap=(env SYSTEMTAP_DIR="$SYSTEMTAP_WORK/cache" stap -r "$SYSTEMTAP_WORK/build"
		-R "$SYSTEMTAP_WORK/runtime" -B CONFIG_DEBUG_INFO= -B CONFIG_DEBUG_INFO_BTF_MODULES=)
}

systemtap_has_debuginfo() {
	[[ -e $SYSTEMTAP_WORK/build/vmlinux ]]
}

# Probes on kernel functions need the -dbg package, of which the kernel and a few modules are kept.
systemtap_fetch_debuginfo() {
	local folder=$SYSTEMTAP_WORK/debuginfo release

	systemtap_has_debuginfo && return
	release=$("$SONDE_BUILD/sonde-guest" find 6.1 release)
	rm -rf "$folder"
	mkdir "$folder"
	(cd "$folder" && apt-get download "linux-image-$release-dbg" >&2) ||
		die "cannot download linux-image-$release-dbg"
	dpkg-deb --fsys-tarfile "$folder"/*.deb |
		tar -x -C "$folder" --wildcards --transform 's|.*/||' './usr/lib/debug/boot/*' \
			'*/'{null_blk,nfs,nfsv4,nfsd,sunrpc,scsi_mod}.ko
	rm "$folder"/*.deb
	ln -sf "$folder/System.map-$release" "$SYSTEMTAP_WORK/build/System.map"
	ln -sf -t "$SYSTEMTAP_WORK/build" "$folder"/*.ko
	ln -sf "$folder/vmlinux-$release" "$SYSTEMTAP_WORK/build/vmlinux"
}

# Lets sonde find that vmlinux too.
use_kernel_debuginfo() {
	ln -sfn . "$SYSTEMTAP_WORK/debuginfo/boot"
	export SONDE_DEBUGINFO_PATH=$SYSTEMTAP_WORK/debuginfo
}
