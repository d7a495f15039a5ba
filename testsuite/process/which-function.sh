# SPDX-License-Identifier: GPL-2.0
# A name means the function that its author would expect, whatever the tools made of it.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# expect_hits PROGRAM NAME COUNT
expect_hits() {
	trace -c "./$1" "global n probe process.function(\"$2\") { n++ }"
	expect_output "n=$3"
}

test_an_exact_name_is_no_glob_on_user() {
	compile g++ names meant/names.cc
	expect_hits names 'take(char const*)' 10
	expect_hits names 'take(char const**)' 3
	expect_hits names 'take(char*' 16
}

test_a_lambda_by_its_place_on_user() {
	local compiler

	for compiler in g++ clang++; do
		need "$compiler"
		compile "$compiler" names meant/names.cc
		expect_hits names "*operator*@$(line_of meant/names.cc twice)" 3
	done
}

test_inlined_namesakes_are_rows_of_their_own_on_user() {
	compile g++ names meant/names.cc
	ask profile -c './names spin'
	holds 'map(.function | select(test("::run"))) | sort | map(sub(".*namespace.::"; "")[:11]) ==
			["Parser::run", "Writer::run"]' \
		'map(.function | select(test("lambda"))) | unique | length >= 2'
}

test_renamed_at_link_time_on_user() {
	local compiler

	need clang ld.lld
	for compiler in gcc 'clang -fuse-ld=lld'; do
		read -ra compiler <<<"$compiler"
		compile "${compiler[0]}" one.o meant/helper.c -c -flto
		compile "${compiler[0]}" program meant/helper.c -DMAIN one.o -flto "${compiler[@]:1}"
		expect_hits program helper 13
		strip --strip-debug program
		expect_hits program helper 13
	done
}

test_a_nested_function_on_user() {
	cat >nested.c <<-'EOF'
		int main(int argc, char **argv)
		{
			__attribute__((noipa)) int inner(int k) { return k + argc; }

			return inner(1) + inner(2) != 5;
		}
	EOF
	gcc -O2 -g -o nested nested.c
	expect_hits nested inner 2
	strip --strip-debug nested
	expect_hits nested inner 2
}

test_generics_of_rust_on_user() {
	local mangling

	need rustc
	cat >generic.rs <<-'EOF'
		#[inline(never)]
		fn show<T: std::fmt::Debug>(x: T) -> usize { format!("{:?}", x).len() }
		fn main() { assert_eq!(show(1u8) + show("ab") + show(10u64), 7); }
	EOF
	for mangling in '' -Csymbol-mangling-version=v0; do
		rustc -g -O $mangling generic.rs
		expect_hits generic generic::show 3
	done
}

test_folded_functions_on_user() {
	need ld.lld
	compile gcc twins meant/twins.c -ffunction-sections -fuse-ld=lld -Wl,--icf=all
	ask latency get_b --no-calibration -c ./twins
	holds 'length == 1' '.[0] | .count == 13 and (.function | test("get_a") and test("get_b"))'
	trace -c ./twins 'probe process.function("get_b") { println(1) }'
	expect_status 1
	expect_match stderr 'error: .*get_a'
	trace -c ./twins 'global n probe process.function("get_b").folded { n++ }'
	expect_output n=13
}

test_callees_are_those_of_the_caller() {
	compile gcc callees meant/callees.c
	trace -c ./callees 'global called, jumped
		probe process.function("outer").callees { called++ }
		probe process.function("jumper").callee("leaf") { jumped++ }'
	expect_output called=5 jumped=3
	ask calls 'process.function("outer").callees' -c ./callees
	holds 'row("leaf").calls == 5'
}

test_more_paths_than_the_graph_holds_on_user() {
	compile gcc paths meant/paths.c -O1
	ask calls left right -DMAXMAPENTRIES=4096 -c ./paths
	holds 'row("left").calls == 32768' 'row("right").calls == 32767' \
		'row("left").total_ns == (map(.self_ns) | add)'
	ask_for folded calls left right -DMAXMAPENTRIES=4096 -c ./paths
	expect_match stdout '\[pruned\]'
}

test_a_range_from_the_first_instruction() {
	compile gcc unrolled meant/unrolled.c
	ask stat "$(line_of meant/unrolled.c from)-$(line_of meant/unrolled.c to)" -c ./unrolled
	holds 'map(.calls) == [2]'
}

test_one_hit_for_each_object_and_overload_on_user() {
	local compiler level

	cat >object.cc <<-'EOF'
		volatile int sink;
		struct Base { virtual ~Base() {} };
		struct Leaf : Base {
			~Leaf() { sink = 1; }
			__attribute__((noinline)) int get() { return sink; }
			__attribute__((noinline)) int get() const { return sink + 1; }
		};
		Base *volatile kept;
		int main() { Leaf *leaf = new Leaf; leaf->get(); ((const Leaf *)leaf)->get(); kept = leaf; delete kept; }
	EOF
	for compiler in g++ clang++; do
		need "$compiler"
		for level in -O0 -O2; do
			"$compiler" -g "$level" -o object object.cc
			expect_hits object 'Leaf::~Leaf' 1
			expect_hits object 'Leaf::get()' 1
		done
	done
}

test_a_command_does_not_quote_its_script_on_user() {
	compile gcc unrolled meant/unrolled.c
	run sonde latency step --runtime=user -c ./unrolled
	expect_status 1
	expect_match stderr "^sonde: error: 'step' is inlined wherever"
	expect_no_match stderr 'latency\.stp|@define'
}

test_a_function_that_starts_with_padding() {
	compile gcc padded meant/padded_x86_64.c
	trace -c ./padded 'global calls, returns
		probe process.function("padded") { calls++ }
		probe process.function("padded").return { returns++ }'
	expect_output calls=1 returns=1
}

test_two_loops_at_one_instruction() {
	compile gcc unrolled meant/unrolled.c
	trace -c ./unrolled 'global steps, outers
		probe process.function("step") { steps++ }
		probe process.function("outer").return { outers++ }'
	expect_output steps=3 outers=1
}
