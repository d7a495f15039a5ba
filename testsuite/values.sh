# SPDX-License-Identifier: GPL-2.0
# What the tests of variables have in common, on the host and in guests.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

VALUES=$SOURCE/testsuite/fixtures/values

# build_values PROGRAM COMPILER FLAG...: a compiler of C++ builds classes.cc, and others values.c.
build_values() {
	need "$2"
	if [[ $2 == *++ ]]; then
		"${@:2}" -o "$1" "$VALUES/classes.cc"
	else
		"${@:2}" -o "$1" "$VALUES"/{values,other}.c
	fi
}

# build_variants NAME...: a name such as gcc-O2-5 gives the compiler, and the version of DWARF.
build_variants() {
	local name compiler level version

	for name; do
		IFS=- read -r compiler level version <<<"$name"
		build_values "$name" "$compiler" "-$level" "-gdwarf-$version"
	done
}

# line_of MARK: the number of the line of values.c that ends in that comment.
line_of() {
	grep -n "/\* $1 \*/\$" "$VALUES/values.c" | cut -d: -f1
}

# split_off PROGRAM FILE: moves the DWARF and the symbols to a file.
split_off() {
	mkdir -p "$(dirname "$2")"
	objcopy --only-keep-debug "$1" "$2"
	strip "$1"
}

# build_id_path PROGRAM: where its DWARF lies under a folder of debuginfo.
build_id_path() {
	readelf -n "$1" | sed -n 's|.*Build ID: \(..\)\(.*\)|.build-id/\1/\2.debug|p'
}
