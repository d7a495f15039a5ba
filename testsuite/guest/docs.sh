# SPDX-License-Identifier: GPL-2.0
# Every sonde command that the documents show is run.
# timeout: 900

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly START='^    (\$ )?(sudo )?((build/)?sonde(-guest)? .*[^&])$'
readonly BUSY='./threads 1 100000000000000'

# save_scripts DOCUMENT: writes the block after each "Save this as `NAME`" to that file.
save_scripts() {
	awk -F '`' '/Save this as `/ { for (i = 1; i < NF; i++) if ($i ~ /Save this as $/) file = $(i + 1); begun = 0; next }
		file && /^    / { print substr($0, 5) >file; begun = 1; next }
		begun && /./ { file = "" }' "$1"
}

# Prints those in blocks, each ending in a NUL. One goes on until its quotes are closed.
commands_in_blocks() {
	local line command=

	while IFS= read -r line; do
		if [[ -n $command ]]; then
			command+=$'\n'$line
		elif [[ $line =~ $START ]]; then
			command=${BASH_REMATCH[3]}
		fi
		if [[ -n $command ]] && bash -n <<<"$command" 2>/dev/null; then
			printf '%s\0' "$command"
			command=
		fi
	done
}

# The others in running text only name a command.
commands_in_text() {
	# shellcheck disable=SC2016 # Markdown's quotes
	grep -oE '`(build/)?sonde ([^`]* )?(-[cxL] [^`]*|doc [^`]*|doc|doctor[^`]*|--help)`' | tr -d '`' | tr '\n' '\0'
}

# Nothing may probe this machine: what a program's own runtime cannot do goes to the guest.
sonde() {
	local own real=$BUILD/sonde options=("${@/#--vm/--vm=$KERNEL}")

	case " $* " in
	*' doc '* | *' --help '* | ' report '* | ' diff '*) "$real" "$@"; return ;;
	*' -c '* | *' -- '* | *' -L '* | *' doctor '*) ;;
	*) options+=(-T 0.5) ;;
	esac
	for ((own = 0; own < ${#options[@]}; own++)); do
		[[ ${options[own]} != -- ]] || break
	done
	if [[ " $* " == *' --vm '* ]]; then
		"$real" "${options[@]}"
	elif ! "$real" "${options[@]:0:own}" --runtime=user "${options[@]:own}" 2>errors; then
		grep -q 'needs\? the kernel \(or bpf \)\?runtime\|give a program' errors || { cat errors >&2 && return 1; }
		options=("${options[@]/#-x/-c}")
		"$real" "${options[@]/#$target/$BUSY}" "--vm=$KERNEL"
	fi
}

setup() {
	need sqlite3
	cp "$BUILD/sonde-workload" workload
	cp "$SOURCE"/examples/*.stp "$FIXTURES/threads" .
	ln -s "$SOURCE/examples" .
	{ echo 'int main(void) { volatile int n = 0;' && yes 'n++;' | head -n 80 && echo '}'; } >main.c
	gcc -g -o program main.c
	gcc -O2 -o python3 "$SOURCE/testsuite/fixtures/marks.c"
	echo 'select 1;' >report.sql
	echo 'all: ; @true' >Makefile
	PATH=$PWD:$PATH
	eval "exec nice $BUSY" &
	target=$!
}

# runs_all DOCUMENT...
runs_all() {
	local document command count=0

	for document; do
		save_scripts "$document"
		sed 's/\\-/-/g; s/\\(aq/'\''/g' "$document" >text
		while IFS= read -r -d '' command <&3; do
			# These need other machines, a container, a port or a server. Other tests have those.
			[[ ! $command =~ --(remote|container|serve)|postgres ]] || continue
			command=$(sed -E "s#^build/##; s/PID|1234|\\$\\(pidof [a-z-]*\\)/$target/; s/PROGRAM/.\\/program/
				s/syscall.NAME/syscall.read/; s/NAME/vfs.read/; s/^(sonde-guest run) [0-9.]+/\\1 $KERNEL/" <<<"$command")
			echo "${document##*/}: $command"
			run eval "$command"
			expect_status 0
			((++count))
		done 3< <(commands_in_blocks <text; commands_in_text <text)
	done
	in_guest modprobe -r brd null_blk
	((count > $#)) || fail "only $count commands were found"
}

test_readme_and_tutorial() {
	runs_all "$SOURCE"/{README.md,docs/tutorial.md,examples/README.md}
}

test_manual() {
	local documents

	mapfile -t documents < <(find "$SOURCE/docs" -name '*.md' ! -name tutorial.md -o -name '*.in' | sort)
	runs_all "${documents[@]}"
}
