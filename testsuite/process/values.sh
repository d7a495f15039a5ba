# SPDX-License-Identifier: GPL-2.0
# The values of variables, from each source of types and locations.

# shellcheck source=testsuite/values.sh
source "$SOURCE/testsuite/values.sh"

# for_each PROBES PROGRAM...: prints the probes once for each program, which P stands for.
for_each() {
	local program

	for program in "${@:2}"; do
		printf '%s\n' "${1// P./ process(\"./$program\").}"
	done
}

# trace_programs PROBES PROGRAM...: runs all in one go. @say prints under the program's name.
trace_programs() {
	trace -c "$(printf './%s && ' "${@:2}") true" '
		@define say(what) %( println(execname(), " ", ppfunc(), " ", @what) %)
		'"$1"
	expect_status 0
	expect_stderr </dev/null
}

# expect_each FUNCTIONS PROGRAM...: in those that match a regex, each said the lines on stdin.
expect_each() {
	local program

	cat >expected
	for program in "${@:2}"; do
		awk -v program="$program" -v functions="^($1)\$" \
			'$1 == program && $2 ~ functions' stdout | cut -d' ' -f2- >"said-by-$program"
		expect_file "said-by-$program" <expected
	done
}

test_compilers() {
	local all=({gcc,clang}-O{0,2}-{4,5}) exact=(gcc-O{0,2}-{4,5} clang-O0-{4,5})

	! on_user_runtime || all+=({gcc,clang}-Os-5)
	build_variants "${all[@]}"
	trace_programs "$(for_each '
		probe P.function("widths") {
			@say(sprintf("%d %d %d %d %d %d", $c, $uc, $s, $us, $i, $u))
			@say(sprintf("%d %d %d %d", $answer, $per_thread, $twin, @var("twin@other.c")))
		}
		probe P.function("*signed_result").return { @say($return) }
		probe P.function("members") {
			@say(sprintf("%d %d %d %x %d", $r->flags->low, $r->flags->negative, $r->flags->on,
				     $r->flags->wide, $r->flags->colour))
			@say(sprintf("%d %d %d", $r->packed.number, $r->packed.before, $r->packed.across))
			@say(sprintf("%x %d %d %d %d", $r->whole, $r->bottom, $r->top, $r->grid[0][1],
				     $r->grid[$r->flags->on][2]))
			@say(sprintf("%s %s %d", user_string($r->text), user_string($r->next->name),
				     $r->opaque->secret))
			@say(sprintf("%d %d %d", $colour, $DARK, $WIDE))
			@say($r->name$)
		}
		probe P.function("by_value") {
			@say(sprintf("%s %d %d %d", $p$, $m->whole, $f->negative, $last))
		}
		probe P.function("by_value").return { @say($return$) }
		probe P.function("on_stack") {
			@say(sprintf("%d %d %s %d %d %d %d", $a, $d, $p$, $l->v[2], $f, $k->number, $g))
		}
		probe P.function("on_stack").return { @say($return->v[2]) }
		probe P.function("local") { @say(sprintf("%d %d %d", $a, $f, $g)) }
		probe P.function("locals").label("out") { @say($total) }
		probe P.statement("locals@values.c:'"$(line_of first)"'") {
			@say(sprintf("%d %d %d %d", $n, $total, $fixed, $calls))
		}
		probe P.statement("locals@values.c:'"$(line_of pieces)"'") { @say($p$) }
		probe P.statement("locals@values.c:'"$(line_of loop)"'") { @say($twice) }
		probe P.function("pick") { @say($kept) }' "${all[@]}"
		for_each '
		probe P.function("scale").inline { @say(sprintf("%d %d", $factor, $total[0])) }
		probe P.statement("steps@values.c:'"$(line_of 'step 0')-$(line_of 'step 2')"'") {
			@say($step)
		}' "${exact[@]}")" "${all[@]}"

	expect_each 'widths|.*_result|members|by_value|on_stack|locals?|pick' "${all[@]}" <<-'EOF'
		widths -1 255 -2 65534 -3 4294967293
		widths 41 18 1 2
		signed_result -7
		unsigned_result 4294967289
		members 5 -3 1 fedcba9876 -2
		members -100000 99 -123456789012345678
		members fffe0003 3 -2 2 -6
		members some text second 1234
		members -2 -2 200
		members "no NUL!!"
		by_value {.a=-1, .b=2, .c=3} 40 -3 50
		by_value {.a=2, .b=-1, .c=101}
		on_stack 1 4 {.a=-1, .b=2, .c=3} 9 10 -100000 -11
		on_stack 0
		local 1 6 7
		locals {.a=-1, .b=2, .c=3}
		locals 3 2 -9 5
		locals 100
		locals 101
		locals 102
		locals 6473
		pick 5
	EOF
	# When it optimises, clang keeps too little of these.
	expect_each 'scale|steps' "${exact[@]}" <<-'EOF'
		scale 3 308
		scale 7 924
		steps 10
		steps 11
		steps 13
	EOF
}

test_classes() {
	local all=(g++-O0-4 g++-O2-5 clang++-O0-5 clang++-O2-4)

	build_variants "${all[@]}"
	build_values type-units g++ -O2 -gdwarf-4 -fdebug-types-section
	all+=(type-units)
	trace_programs "$(for_each '
		probe P.function("ns::Box::Box") { @say(sprintf("%d %d", $width, @var("ns::Box::made"))) }
		probe P.function("ns::Box::area") {
			@say(sprintf("%d %d %s %d", $this->id, $this->sides, user_string($this->name),
				     @cast($this, "ns::Shape")->sides))
			@say(@defined($other) ? sprint($other->width * $unit) : sprint($height))
		}
		probe P.function("pass") {
			@say(sprintf("%d %d %d %d", $owner->handle, $shape->id, $last, @var("INCH")))
		}
		probe P.function("repeat") { @say($times) }
		probe P.function("pass").return { @say($return->handle) }' "${all[@]}")" "${all[@]}"
	expect_each '.*' "${all[@]}" <<-'EOF'
		ns::Box::Box 3 10
		ns::Box::Box 5 11
		ns::Box::area 7 6 box 4
		ns::Box::area 2
		ns::Box::area 7 6 box 4
		ns::Box::area -5
		pass 100 7 20 25
		pass 127
		repeat 2
	EOF
}

test_load_addresses_and_debug_files() {
	local all=(pie fixed lld lto linked by-id compressed dwz-1 dwz-2)

	need dwz ld.lld
	build_values pie gcc -O2 -g -fPIE -pie
	build_values fixed gcc -O2 -g -fno-PIE -no-pie
	build_values lld clang -O2 -g -fuse-ld=lld
	build_values lto gcc -O2 -g -flto
	build_values compressed gcc -O2 -g -gz
	build_values dwz-1 gcc -O1 -g
	cp pie dwz-2
	dwz -m common.debug dwz-1 dwz-2
	cp fixed linked
	split_off linked .debug/linked.debug
	objcopy --add-gnu-debuglink=.debug/linked.debug linked
	cp pie by-id
	split_off by-id "debug/$(build_id_path by-id)"

	SONDE_DEBUGINFO_PATH=$PWD/debug trace_programs "$(for_each '
		probe P.function("members") {
			@say(sprintf("%d %d %d", @var("answer"), $r->top, $r->opaque->secret))
		}
		probe P.statement("locals@values.c:'"$(line_of first)"'") { @say($total) }' \
		"${all[@]}")" "${all[@]}"
	expect_each '.*' "${all[@]}" <<-'EOF'
		members 41 -2 1234
		locals 2
	EOF
}
