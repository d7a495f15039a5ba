# SPDX-License-Identifier: GPL-2.0
# Servers, language runtimes and sanitized programs do the same work under `calls` and `profile` as
# alone. ATTACHES=20 makes this a long run.

# shellcheck source=testsuite/attaching.sh
source "$SOURCE/testsuite/attaching.sh"
# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

setup() {
	attaches=${ATTACHES:-1}
}

# await TEXT FILE PID: waits until the process has written that.
await() {
	until grep -qs "$1" "$2"; do
		! is_gone "$3" || fail "the program ended early: $(cat "$2")"
		sleep 0.1
	done
}

# observe ARGUMENT...: runs a command of Sonde, which must succeed. Its report is left in `report`.
observe() {
	run sonde "$@" --runtime=user -o report
	echo "sonde $*" >&2
	cat stderr >&2
	expect_status 0
	expect_no_match stderr 'the command (exited|was killed)'
}

# The report of `calls` has a row.
expect_calls() {
	expect_match report '^ *[1-9][0-9]* .*[0-9] ?[mnuµ]?s '
}

# same_when_started COMMAND [WHAT]: it prints the same alone, under `calls` and under `profile`.
same_when_started() {
	sh -c "$1" >expected
	[[ -s expected ]] || fail 'the command prints nothing'
	observe calls "${2:-*}" -c "$1"
	expect_stdout <expected
	expect_calls
	observe profile -c "$1"
	expect_stdout <expected
}

# visit WHAT PID...: attaches with `calls` and with `profile`, and leaves again.
visit() {
	local what=$1 targets=() i

	for i in "${@:2}"; do
		targets+=(-x "$i")
	done
	for ((i = 0; i < attaches; i++)); do
		observe calls "$what" "${targets[@]}" -T 0.3
		observe profile "${targets[@]}" -T 0.3
	done
}

# keep_busy COMMAND...: repeats it until `rest`. Each time, it must print what `expected` holds.
keep_busy() {
	rm -f enough
	(
		until [[ -e enough ]]; do
			"$@" >answers
			expect_file answers <expected
		done
	) &
	load=$!
}

rest() {
	touch enough
	wait "$load" || fail 'the work went wrong'
}

# same_when_visited WHAT COMMAND...: for a program that, given the name of a file, prints "ready",
# and then repeats and checks its work until that file exists.
same_when_visited() {
	local program

	rm -f enough
	env --default-signal "${@:2}" enough >rounds &
	program=$!
	await ready rounds "$program"
	visit "$1" "$program"
	touch enough
	wait "$program" || fail "the program ended with status $?"
	expect_file rounds ready "$(cat expected)"
}

# serve TEXT COMMAND [ARGUMENT...]: starts a server, under a command of Sonde if one is given,
# and waits until it logs the text.
serve() {
	: >log
	if (($# > 2)); then
		sonde "${@:3}" --runtime=user -o report -c "$2" >>log 2>&1 &
	else
		sh -c "exec $2" >>log 2>&1 &
	fi
	server=$!
	await "$1" log "$server"
}

# Waits for a server that was told to end.
served() {
	wait "$server" || fail "the server ended with status $?: $(cat log)"
	grep '^sonde:' log >&2 || :
	expect_no_match log 'the command (exited|was killed)|(terminated by|exited on) signal'
}

# With one seed, the sums do not depend on the order in which the clients get their turns.
load_postgres() {
	pgbench -q -i -I dtp postgres 2>/dev/null
	psql -qX postgres -c 'insert into pgbench_branches values (1, 0)' \
		-c 'insert into pgbench_tellers select generate_series(1, 10), 1, 0' \
		-c 'insert into pgbench_accounts select generate_series(1, 100000, 50), 1, 0'
	pgbench -n -c 2 -t 50 --random-seed=1 postgres | grep 'actually processed'
	psql -qXAt postgres -c 'select count(*), sum(delta) from pgbench_history' \
		-c 'select sum(abalance) from pgbench_accounts' \
		-c 'select sum(tbalance) from pgbench_tellers' \
		-c 'do $$ begin perform 1 / 0; exception when division_by_zero then end $$'
	psql -qXAt postgres -c 'set statement_timeout = 20' -c 'select pg_sleep(100)' 2>&1 || :
}

stop_postgres() {
	kill -INT "$(head -n 1 "$PGHOST/data/postmaster.pid")"
	served
}

test_postgres() {
	local as='' ready='ready to accept' folders=(/usr/lib/postgresql/*/bin) command

	PATH=${folders[-1]}:$PATH
	need postgres pgbench
	need_attach
	# The server refuses to run as root, and another user may not reach the test's folder.
	PGHOST=$(mktemp -d /tmp/sonde-postgres.XXXXXX)
	export PGHOST PGUSER=tester
	trap 'rm -rf "$PGHOST"' EXIT
	if ((EUID == 0)); then
		chown nobody "$PGHOST"
		as='setpriv --reuid=nobody --regid=nogroup --clear-groups'
	fi
	$as env -C / initdb -N -A trust -U tester --no-locale "$PGHOST/data" >/dev/null
	command="$as postgres -D $PGHOST/data -k $PGHOST -h '' -F"

	serve "$ready" "$command"
	load_postgres >expected
	keep_busy load_postgres
	visit '*' "$server"
	rest
	stop_postgres

	serve "$ready" "$command" calls "process(\"$(command -v postgres)\").function(\"*\")"
	load_postgres | expect_file expected
	stop_postgres
	expect_calls
	serve "$ready" "$command" profile
	load_postgres | expect_file expected
	stop_postgres

	serve "$ready" "$command"
	sonde latency query__start..query__done --split='user_string($arg1)' --runtime=user -v \
		--format=json -x "$server" >stdout 2>stderr &
	await 'All probes are armed' stderr $!
	load_postgres | expect_file expected
	psql -qXAt postgres -c 'select pg_sleep(0.2)' >/dev/null
	stop_postgres
	wait $!
	holds 'row("BEGIN;").count == 100' 'row("select pg_sleep(0.2)").min_ns >= 200e6'
}

# fetch PATH...: asks the server on the socket `socket` for each.
fetch() {
	curl -sS --noproxy '*' --compressed --unix-socket socket -w '%{http_code}\n' "${@/#/http://localhost/}"
}

load_nginx() {
	fetch 'numbers?[1-10]' 'echo/[1-100]' 'proxy/[1-20]' missing | cksum
}

stop_nginx() {
	kill -QUIT "$(cat nginx.pid)"
	served
}

test_nginx() {
	local command="nginx -p $PWD -c nginx.conf -e stderr" ready='start worker process ' workers

	PATH=$BUILD/nginx/usr/sbin:$PATH:/usr/sbin
	need nginx curl pgrep
	need_attach
	seq 5000 >numbers
	cat >nginx.conf <<-END
		daemon off;
		user $(id -un) $(id -gn);
		worker_processes 2;
		pid nginx.pid;
		error_log stderr notice;
		events {}
		http {
			access_log off;
			$(printf '%s_temp_path temp; ' client_body proxy fastcgi uwsgi scgi)
			gzip on;
			gzip_types *;
			server {
				listen unix:socket;
				root .;
				location ~ ^/echo/(\d+) { return 200 "number \$1\n"; }
				location /proxy/ { proxy_pass http://unix:socket:/echo/; }
			}
		}
	END
	serve "$ready" "$command"
	load_nginx >expected
	keep_busy load_nginx
	mapfile -t workers < <(pgrep -P "$server")
	visit '*' "$server" "${workers[@]}"
	rest
	stop_nginx

	serve "$ready" "$command" calls '*'
	load_nginx | expect_file expected
	kill -HUP "$(cat nginx.pid)"
	eventually awk '/exited with code 0/ { n++ } END { exit n < 2 }' log
	load_nginx | expect_file expected
	stop_nginx
	expect_calls
	serve "$ready" "$command" profile
	load_nginx | expect_file expected
	stop_nginx
}

test_python() {
	need /usr/bin/python3
	need_attach
	/usr/bin/python3 -c 'import test.test_signal' 2>/dev/null || skip "Python's tests are not installed"
	cat >work.py <<-'END'
		import io, os, sys, test.support, unittest

		test.support.verbose = 0

		def work():
		    tests = unittest.defaultTestLoader.loadTestsFromNames([
		        "test.test_signal.PosixTests.test_getsignal",
		        "test.test_signal.RaiseSignalTest",
		        "test.test_signal.WakeupSignalTests.test_signum",
		        "test.test_signal.PendingSignalsTests.test_sigpending",
		        "test.test_threading.ThreadTests.test_various_ops",
		        "test.test_threading.ThreadTests.test_various_ops_small_stack",
		        "test.test_subprocess.ProcessTestCase.test_communicate",
		        "test.test_subprocess.POSIXProcessTestCase.test_preexec",
		        "test.test_subprocess.POSIXProcessTestCase.test_restore_signals",
		    ])
		    result = unittest.TextTestRunner(io.StringIO()).run(tests)
		    assert result.wasSuccessful(), result.errors + result.failures
		    return result.testsRun, len(result.skipped)

		first = work()
		if sys.argv[1:]:
		    print("ready", flush=True)
		    while not os.path.exists(sys.argv[1]):
		        assert work() == first
		print(first)
	END
	same_when_started '/usr/bin/python3 work.py'
	same_when_visited '*' /usr/bin/python3 work.py
}

# NODE_FUNCTIONS='*' probes V8 as well, which takes many seconds for each run.
test_node() {
	local what='uv_*'

	need node
	need_attach
	cat >work.js <<-'END'
		const fs = require('fs'), zlib = require('zlib'), crypto = require('crypto');
		const {promisify} = require('util'), {execFileSync} = require('child_process');
		const {Worker} = require('worker_threads'), {once} = require('events');

		// A load beyond the end of WebAssembly memory is a SIGSEGV, which V8 turns into an exception.
		const wasm = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
			'0061736d0100000001060160017f017f030201000503010001070501016600000a0901070020002802000b', 'hex')));
		const thrown = f => { try { f(); } catch (error) { return error.name; } };
		const deep = n => deep(n + 1) + 1;

		async function work() {
			const text = JSON.stringify(Array.from({length: 5000}, (_, i) => ({i, s: 'x' + i * i})));
			const back = await promisify(zlib.gunzip)(await promisify(zlib.gzip)(text));
			const worker = new Worker('require("worker_threads").parentPort.postMessage(42)', {eval: true});
			return [crypto.createHash('sha256').update(back).digest('hex'), await once(worker, 'message'),
				thrown(() => wasm.exports.f(1 << 20)), thrown(() => deep(0)),
				execFileSync('printf', ['child'])].join(' ');
		}

		work().then(async first => {
			if (process.argv[2]) {
				console.log('ready');
				while (!fs.existsSync(process.argv[2]))
					require('assert').equal(await work(), first);
			}
			console.log(first);
		});
	END
	# Debian's node is a small program around libraries, and other builds are one file.
	! ldd "$(command -v node)" | grep -q libuv || what='process.library("libuv.so*").function("*")'
	same_when_started 'node work.js' "${NODE_FUNCTIONS:-$what}"
	same_when_visited "${NODE_FUNCTIONS:-$what}" node work.js
}

# The JVM handles SIGSEGV for null pointers, safepoints and the ends of stacks.
test_java() {
	need java javac
	need_attach
	cat >Work.java <<-'END'
		import java.util.stream.IntStream;

		public class Work {
			static int deep(int n) { return deep(n + 1) + 1; }

			static long part(int seed) {
				long sum = 0;
				for (int i = 0; i < 50000; i++) {
					String text = i % 5000 == seed ? null : Integer.toString(i);
					try { sum += text.hashCode(); } catch (NullPointerException e) { sum++; }
				}
				try { deep(0); } catch (StackOverflowError e) { sum++; }
				return sum;
			}

			static long work() throws Exception {
				Thread collector = new Thread(System::gc);
				collector.start();
				long sum = IntStream.range(0, 4).parallel().mapToLong(Work::part).sum();
				collector.join();
				return sum + new ProcessBuilder("false").start().waitFor();
			}

			public static void main(String[] arguments) throws Exception {
				long first = work();
				if (arguments.length > 0) {
					System.out.println("ready");
					while (!new java.io.File(arguments[0]).exists())
						if (work() != first)
							throw new AssertionError();
				}
				System.out.println(first);
			}
		}
	END
	javac Work.java
	same_when_started 'java Work' 'process.library("libjvm.so").function("JVM_*")'
	same_when_visited 'SharedRuntime::*' java Work
}

load_go() {
	fetch 'sum?n=[1-30]' 'nil?[1-5]' 'panic?[1-5]'
}

stop_go() {
	fetch quit >/dev/null 2>&1 || :
	served
}

# go_under ARGUMENT...: the server answers as before under this command of Sonde.
go_under() {
	serve listening ./server "$@"
	load_go | expect_file expected
	stop_go
}

# Go moves stacks, walks them at a panic, and preempts with signals.
test_go() {
	need go curl
	need_attach
	cat >server.go <<-'END'
		package main

		import (
			"fmt"
			"net"
			"net/http"
			"os"
			"runtime"
			"strconv"
		)

		var nowhere *int

		//go:noinline
		func deep(n int) int {
			var pad [64]int
			if pad[n%64] = n; n == 0 {
				runtime.Gosched()
				return 0
			}
			return deep(n-1) + pad[n%64]
		}

		//go:noinline
		func sum(n int) int { return deep(n * 10) }

		func handle(path string, answer func(n int) int) {
			http.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
				defer func() { fmt.Fprintln(w, recover()) }()
				n, _ := strconv.Atoi(r.FormValue("n"))
				result := answer(n)
				fmt.Fprintln(w, result)
			})
		}

		func main() {
			listener, err := net.Listen("unix", "socket")
			if err != nil {
				panic(err)
			}
			handle("/sum", sum)
			handle("/nil", func(int) int { return *nowhere })
			handle("/panic", func(int) int { runtime.GC(); panic("thrown") })
			handle("/quit", func(int) int { listener.Close(); return 0 })
			fmt.Fprintln(os.Stderr, "listening")
			http.Serve(listener, nil)
		}
	END
	env HOME="$PWD" GOCACHE="$PWD/go-cache" go build -ldflags=-compressdwarf=false server.go
	serve listening ./server
	load_go >expected
	keep_busy load_go
	visit '*' "$server"
	rest
	stop_go

	go_under calls '*'
	# A function that had to grow its stack starts again, which is not another call.
	go_under calls 'main.*'
	expect_match report '^ *4680 .* main\.deep$'
	go_under profile
	go_under latency main.sum
	expect_match report '^ *30 '
	go_under stat main.sum
	expect_match report ': 30 calls'
}

# sanitized KIND: builds `work`, and checks it. Given LEAK or RACE, it has that fault.
sanitized() {
	need gcc
	need_attach
	cat >work.c <<-'END'
		#include <pthread.h>
		#include <setjmp.h>
		#include <signal.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <unistd.h>

		static _Atomic long total;
		static long unguarded;
		static sigjmp_buf back;

		static void leap(int number) { siglongjmp(back, number); }

		static __attribute__((noinline)) long cell(long value)
		{
			long *volatile memory = malloc(sizeof(long));

			*memory = value;
			value = *memory * 3;
			if (value != 300 || !getenv("LEAK"))
				free(memory);
			return value;
		}

		static void *part(void *race)
		{
			for (int i = 0; i < 2000; i++) {
				total += cell(i);
				if (race)
					unguarded++;
			}
			return NULL;
		}

		static long work(void)
		{
			pthread_t threads[2];

			total = 0;
			for (int i = 0; i < 2; i++)
				pthread_create(&threads[i], NULL, part, getenv("RACE"));
			for (int i = 0; i < 2; i++)
				pthread_join(threads[i], NULL);
			if (!sigsetjmp(back, 1))
				raise(SIGUSR1);
			return total;
		}

		int main(int argc, char **argv)
		{
			signal(SIGUSR1, leap);
			long first = work();

			setlinebuf(stdout);
			if (argc > 1) {
				puts("ready");
				while (access(argv[1], F_OK))
					if (work() != first)
						abort();
			}
			printf("%ld\n", first);
			return 0;
		}
	END
	gcc -g -O1 -pthread -fsanitize="$1" -o work work.c || skip "gcc lacks the $1 sanitizer"
	./work >/dev/null || skip "the $1 sanitizer does not work on this kernel"
	same_when_started ./work
	observe calls '*' -c ./work
	expect_match report '^ *4,?000 .* cell\b'
	same_when_visited '*' ./work
}

# still_reports REGEX: the sanitizer finds the fault under both commands.
still_reports() {
	run sonde calls '*' --runtime=user -c ./work
	expect_match stderr "$1"
	run sonde profile --runtime=user -c ./work
	expect_match stderr "$1"
}

# LeakSanitizer stops the threads with ptrace, so nothing else may be attached then.
test_address_sanitizer() {
	export ASAN_OPTIONS=detect_leaks=1
	sanitized address
	LEAK=1 still_reports '16 byte\(s\) leaked in 2 allocation'
}

test_thread_sanitizer() {
	sanitized thread
	RACE=1 still_reports 'ThreadSanitizer: data race'
}
