# SPDX-License-Identifier: GPL-2.0
# What the tests of the modules in testsuite/saved/ have in common.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly KEPT=$SOURCE/testsuite/saved

# Sets $archive. A .ko fits one build of a kernel, so the old Sonde is built for any that is new.
find_archive() {
	local release name

	archive=$KEPT/user.tar.xz
	! on_user_runtime || return 0
	release=$(kernel_file release)
	if [[ ! $release =~ ^6\.12?\. ]] || kernel_has PREEMPT_RT || kernel_has CC_IS_CLANG; then
		skip "commit 1587e5e made no modules for a kernel such as $release"
	fi
	name=$release-$(cksum <"$(kernel_file image)" | cut -d ' ' -f 1).tar.xz
	archive=$KEPT/$name
	[[ ! -e $archive ]] || return 0
	archive=$BUILD/saved/$name
	mkdir -p "$BUILD/saved"
	{
		flock 9
		[[ -e $archive ]] || "$KEPT/save" "$(kernel_file build)" "$archive" "$BUILD/saved/sonde"
	} 9>"$BUILD/saved/lock"
}

# Goes to a folder whose path is as long as the one in the modules, and writes that over it.
setup() {
	local archive folder=$PWD/ original

	export LC_ALL=C
	find_archive
	original=$(tar -xOf "$archive" folder)
	while ((${#folder} < ${#original})); do folder+=_; done
	((${#folder} == ${#original})) || fail "the path $PWD is too long"
	mkdir "$folder"
	tar -xf "$archive" -C "$folder"
	OLD=$original NEW=$folder perl -pi -e 's/\Q$ENV{OLD}/$ENV{NEW}/g' "$folder"/old_*
	ln -s "$folder"/* .
}

# run_saved NAME [ARGUMENT...]
run_saved() {
	run sonde "old_$1.$(by_runtime so ko)" ${KERNEL:+"--vm=$KERNEL"} "${@:2}"
	skip_if_perf_is_forbidden
}
