# SPDX-License-Identifier: GPL-2.0
# The versions of Python that Sonde reads, from conda-forge, on the user runtime and in the guest.

# shellcheck source=testsuite/python.sh
source "$SOURCE/testsuite/python.sh"

check_version() {
	local folder=$BUILD/python-$1 python=$BUILD/python-$1/bin/python3

	if [[ ! -x $python ]]; then
		need micromamba
		micromamba create -y -q -p "$folder" -c conda-forge "python=$1"
	fi
	layout_is_that_of_the_headers "$python"
	stacks_are_pythons_own "$python"
	profile_agrees_with_cprofile "$python"
	KERNEL='' stacks_are_pythons_own "$python"
	KERNEL='' profile_agrees_with_cprofile "$python"
	KERNEL='' brief_functions_of_two_processes_are_right "$python"
	KERNEL='' callers_are_found_beyond_trampolines "$python"
	late_samples_are_right_or_counted "$python"
}

test_python_3_12() {
	check_version 3.12
}

test_python_3_13() {
	check_version 3.13
}
