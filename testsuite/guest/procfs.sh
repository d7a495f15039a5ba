# SPDX-License-Identifier: GPL-2.0
# needs-module: files in /proc
# Files that a script serves under /proc/systemtap.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_reads_and_writes() {
	cat >work <<-'EOF'
		cd /proc/systemtap/files
		stat -c '%a %n' command a/b/long a/short a/sink
		dd bs=1 seek=3 count=0 conv=notrunc status=none >command # runs no read handler
		echo hello >command
		cat command command
		wc -c <a/b/long
		cat a/short; echo
		head -c 150 /dev/zero | tr '\0' x >a/sink
		cat a/sink 2>&1
		cat command
	EOF
	trace -m files -DMAXSTRINGLEN=64 -c 'sh work' '
		global said, reads
		probe procfs.write { said = $value }
		probe procfs.read { $value = "lost"; $value = sprint(++reads, " "); $value .= said }
		probe procfs("a/b/long").umask(0040).read { for (i = 0; i < 1000; i++) $value .= "0123456789" }
		probe procfs("a/short").read.maxsize(5) { $value = "abc"; $value .= "def"; $value .= "ghi" }
		probe procfs("a/sink").umask(0).write { said = sprint(said, strlen($value), "\n") }'
	expect_status 0
	expect_stdout '600 command' '404 a/b/long' '400 a/short' '222 a/sink' '1 hello' '2 hello' \
		10000 abcd 'cat: a/sink: Permission denied' '3 hello' 63 63 24
	expect_match stderr '1 read of a procfs file cut short'
	in_guest test ! -e /proc/systemtap/files
}

test_files_of_two_runs_come_and_go() {
	save one 'probe procfs("f").read { $value = "one\n" }'
	save two 'global n; probe procfs("f").write { exit() } probe end { println("two") }'
	guest_shell <<-'EOF'
		sonde two.ko >/tmp/two.$$ &
		eventually test -e /proc/systemtap/two/f
		exec 3>/proc/systemtap/two/f
		sonde one.ko -c 'cat /proc/systemtap/one/f'
		echo >&3
		wait
		cat /tmp/two.$$
		echo 2>/dev/null >&3 || echo closed
	EOF
	expect_output one two closed
	trace -c true 'probe procfs("a").read, procfs("a/b").read { $value = "x" }'
	expect_status 1
	expect_match stderr "'a' cannot be both a procfs file and a folder"
}

test_json_and_prometheus() {
	trace -m metrics -c 'cd /proc/systemtap/metrics; cat metadata data __prometheus' '
		global reads
		probe begin {
			json_set_prefix("demo")
			json_add_string_metric("host", "")
			json_add_array("disks", "all \"disks\"")
			json_add_array_numeric_metric("disks", "reads", "", "count")
			reads["sda"] = 12
		}
		probe json_data {
			@json_output_data_start
			@json_output_string_value("host", "here")
			foreach (disk in reads)
				@json_output_array_numeric_value("disks", disk, "reads", reads[disk])
			@json_output_data_end
		}
		probe prometheus { @prometheus_dump_array1(reads, "reads", "disk") }'
	expect_output <<-'EOF'
		{"prefix": "demo", "metrics": [{"name": "disks", "pointer": "/disks", "type": "array", "description": "all \"disks\"", "index": "/__id", "metrics": [{"name": "reads", "pointer": "/reads", "type": "integer", "units": "count"}]}, {"name": "host", "pointer": "/host", "type": "string"}]}
		{"host": "here", "disks": [{"__id": "sda", "reads": 12}]}
		reads{disk="sda"} 12
	EOF
}

test_input_reaches_the_guest() {
	trace -c 'exec sleep 1000' '
		global chars, sum
		probe input.char { chars++ }
		probe input.line {
			sum += strtol(line, 10)
			if (line == "end\n") { println(chars, " ", sum); exit() }
		}' < <(seq 1000 && echo end)
	expect_output '3897 500500'
}
