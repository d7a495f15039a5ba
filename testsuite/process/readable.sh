# SPDX-License-Identifier: GPL-2.0
# Values as people read them, and latency by a value or between two places.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

setup() {
	gcc -O2 -g -pthread -o readable "$SOURCE/testsuite/fixtures/readable.c"
}

test_arguments() {
	trace -c ./readable 'probe process.function("paint") { println(@readable($$parms)) }
		probe process.function("paint") { if ($count < 0) println(@readable($text), $colour$, @readable($count + 1)) }
		probe process.function("measure") { println($sizes$$) }'
	expect_file stdout <<-'END'
		colour=GREEN access=MAY_READ|MAY_RUN is_wet=true text="café \"au\" lait\n" count=-7 at={.x=3, .y=4}
		café "au" lait
		GREEN-6
		colour=BLACK access=MAY_WRITE|0x40 is_wet=false text=0x0 count=1 at={.x=0, .y=0}
		colour=RED access=0 is_wet=false text="" count=2 at={.x=0, .y=0}
		colour=9 access=MAY_RUN is_wet=false text="" count=3 at={.x=0, .y=0}
		{.reals=[-1234.5], .tiny=1e-300, .huge=6.02e+23, .tenth=0.1}
	END
}

test_floats_in_registers() {
	local expected='x=2.5 y=0.1'

	! on_bpf || expected='x=? y=?'
	ask latency half --no-calibration --slower-than=1ns -c ./readable
	holds ".[0].slow[0].arguments == \"$expected\""
}

test_strings_of_cpp() {
	need g++
	g++ -O2 -g -std=c++17 -o strings -x c++ - <<-'END'
		#include <string>
		#include <string_view>
		__attribute__((noipa)) int greet(const std::string &name, std::string_view part, std::string *big) { return name.size() + part.size() + !big; }
		int main() { std::string big(300, 'x'); return !greet(std::string("a\0b", 3), std::string_view("hello", 4), &big); }
	END
	trace -c ./strings 'probe process.function("greet") { println(@readable($$parms)) }'
	expect_match stdout '^name="a"\.\.\. part="hell" big="x{256}"\.\.\.$'
}

test_split_by_an_argument() {
	ask latency query --split=sql --no-calibration -c ./readable
	holds 'length == 3 and all(.function == "query" and .count == 6)' \
		'row("select pg_sleep()").min_ns >= 20e6' 'row("select\n\t1").min_ns >= 1e6'
	ask_for text latency query --split=return --no-calibration -c ./readable
	expect_match stdout '^ +12 .* 0$'
	expect_match stdout '^ +6 .* -1$'
	ask_for text latency query '--split=sprint($ms, ":", $return)' --slower-than=15ms --no-calibration -c ./readable
	expect_match stdout '^ +6 .* 0:-1$'
	expect_match stdout '^query\(.* took .*: 20:0$'
}

test_latency_between_markers() {
	ask_for text latency query-start..query__done --split='user_string($arg1)' -c ./readable
	expect_match stdout '^ +6 .* select pg_sleep\(\)$'
	expect_match stdout '^ +6 .* select 1$'
	expect_no_match stdout fails
	expect_match stderr '6 passes are left out'
}

test_latency_between_lines() {
	ask latency "$(line_of readable.c starts)-$(line_of readable.c stops)" --split=levels -c ./readable
	expect_stderr
	holds 'length == 2 and all(.count == 1)' 'row("1").min_ns >= 10e6' 'row("2").min_ns >= 15e6'
}

test_strings_of_rust_on_user() {
	need rustc
	cat >strings.rs <<-'END'
		#[inline(never)]
		fn greet(name: &str, owned: &String) { std::fs::write("/dev/null", name.to_owned() + owned).unwrap() }
		fn main() { for n in 1..3 { greet(&"hello"[n..2 * n], &"é".repeat(n)); } }
	END
	rustc -g -O strings.rs
	trace -c ./strings 'probe process.function("*greet*") { println(@readable($$parms)) }'
	expect_output 'name="e" owned="é"' 'name="ll" owned="éé"'
}

test_arguments_of_unoptimised_rust_on_user() {
	need rustc
	cat >plain.rs <<-'END'
		#![allow(dead_code)]
		enum Shape { Circle(f64), Box { wide: u32 }, Point }
		fn draw(name: &str, shape: Shape, times: Option<i32>, is_bold: bool, shade: u8, size: f32, last: i64) {
			std::fs::write("/dev/null", name).unwrap();
			drop((shape, times, is_bold, shade, size, last));
		}
		fn main() {
			draw("one", Shape::Circle(2.5e-7), Some(-4), true, 255, 0.5, -9);
			draw("two", Shape::Box { wide: 3 }, None, false, 0, 1.0, 1 << 40);
		}
	END
	rustc -g plain.rs
	trace -c ./plain 'probe process.function("*draw*") { println(@readable($$parms)) }'
	expect_output 'name="one" shape=Circle(2.5e-07) times=Some(-4) is_bold=true shade=255 size=0.5 last=-9' \
		'name="two" shape=Box{.wide=3} times=None is_bold=false shade=0 size=1 last=1099511627776'
}

test_a_marker_with_a_float_on_user() {
	gcc -O2 -o marked -x c - <<-'END'
		#include <sys/sdt.h>
		int main(int count, char **words) { STAP_PROBE2(shop, price, count * 1.5, count * 0.25f); }
	END
	readelf -n marked | grep -q 8f@ || skip 'this sys/sdt.h does not mark floats'
	trace -c ./marked 'probe process.mark("price") { println(@readable($$parms)) }'
	expect_output '$arg1=1.5 $arg2=0.25'
}
